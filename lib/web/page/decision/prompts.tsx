import type { ComponentChildren } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import type { Reply } from "../../protocol.ts";
import { useAction } from "../api.ts";
import { labels } from "../labels.ts";
import { Failure } from "../pending.tsx";
import { sectionsOf, type WholeScreen } from "./context.ts";
import { askPasskey, type PasskeyRequest } from "./passkey.ts";
import { replyOf, type Standing, withVerdict } from "./verdicts.ts";

interface Sends {
  send(reply: Reply): Promise<unknown>;
}

interface RowProps {
  title: string;
  aside?: ComponentChildren;
  /** What the signature will be about. */
  signs?: string;
  tone?: "good" | "bad" | "waiting";
  isBusy?: boolean;
  error?: string;
  /** Its buttons. */
  children?: ComponentChildren;
}

export const Row = ({ title, signs, aside, tone, isBusy, error, children }: RowProps) => (
  <div class={`row ${tone ?? ""}`}>
    <div>
      <p class={isBusy ? "pending" : "headline"}>{title}</p>
      {signs && <p class="words">{signs}</p>}
      {aside && <div class="aside words">{aside}</div>}
      <Failure error={error} />
    </div>
    <div class="actions">{children}</div>
  </div>
);

interface ButtonProps {
  label: string;
  kind?: string;
  disabled?: boolean;
  onPress(): void;
}

/** The second half of a double click must not answer the question that the first half raised. */
export const Button = ({ label, kind, disabled, onPress }: ButtonProps) => (
  <button
    type="button"
    class={kind}
    disabled={disabled}
    onClick={({ detail }) => detail < 2 && onPress()}
  >
    {label}
  </button>
);

const names = (standings: Standing[]) =>
  standings.map(({ gate: { gate }, choice }) => (choice ? `${gate}=${choice}` : gate)).join(", ");

/** Stands wherever the person is one step from the signature. */
export function whatIsSigned(standings: Standing[]): string | undefined {
  const accepted = withVerdict(standings, "accept");
  return accepted.length > 0 ? labels.signs(names(accepted)) : undefined;
}

const countComments = (standings: Standing[]) =>
  standings.flatMap(({ comments }) => comments).length;

export function DecideRow({
  screen,
  standings,
  send,
}: Sends & { screen: WholeScreen; standings: Standing[] }) {
  const { act, isBusy, error } = useAction();
  const [accepted, back] = [withVerdict(standings, "accept"), withVerdict(standings, "back")];
  const silent = back.filter(({ comments }) => comments.length === 0);
  const [signs, sends] = [accepted.length > 0, back.length > 0];
  const [sent, unsent] = [countComments(back), countComments(accepted)];
  const effects = [
    whatIsSigned(standings),
    sends && labels.sendsBack(names(back), sent),
    unsent > 0 && labels.discards(unsent),
  ];
  const title =
    silent.length > 0 ? labels.needsComment(names(silent)) : effects.filter(Boolean).join(" · ");
  const warnings = sectionsOf(screen).filter(({ kind }) => kind === "warning").length;
  const sending = signs ? labels.signAndSend : labels.send;
  return (
    <Row title={title} error={error} aside={warnings > 0 && <WarningsLink count={warnings} />}>
      <Button label={labels.leave} kind="quiet" onPress={() => act(() => send({}))} />
      <Button
        label={sends ? sending : labels.sign}
        kind={signs ? "primary" : "primary back"}
        disabled={isBusy || silent.length > 0 || !(signs || sends)}
        onPress={() => act(() => send(replyOf(standings)))}
      />
    </Row>
  );
}

const WarningsLink = ({ count }: { count: number }) => (
  <button
    type="button"
    class="badge waiting"
    onClick={() => document.querySelector(".as-warning")?.scrollIntoView()}
  >
    {labels.warnings(count)}
  </button>
);

export function ConfirmRow({
  question,
  signs,
  send,
}: Sends & { question: string; signs?: string }) {
  const { act, error } = useAction();
  return (
    <Row title={question} signs={signs} tone="waiting" error={error}>
      <Button label={labels.no} onPress={() => act(() => send({}))} />
      <Button
        label={labels.yes}
        kind="primary"
        onPress={() => act(() => send({ confirmed: true }))}
      />
    </Row>
  );
}

/** A browser may want a click of its own, or the person another try, so the button stays. */
export function PasskeyRow({
  request,
  atOnce,
  signs,
  send,
}: Sends & { request: PasskeyRequest; atOnce: boolean; signs?: string }) {
  const { act, isBusy, error } = useAction();
  const asking = useMemo(() => new AbortController(), []);
  const ask = () => act(async () => send({ passkey: await askPasskey(request, asking.signal) }));
  useEffect(() => {
    if (atOnce) ask();
    return () => asking.abort();
  }, []);
  const [title, why] =
    request.kind === "create-passkey"
      ? [labels.createPasskey, labels.createWhy]
      : [labels.usePasskey, labels.useWhy];
  return (
    <Row title={title} signs={signs} aside={why} error={error}>
      <Button label={labels.cancel} kind="quiet" onPress={() => act(() => send({}))} />
      <Button label={title} kind="primary" disabled={isBusy} onPress={ask} />
    </Row>
  );
}
