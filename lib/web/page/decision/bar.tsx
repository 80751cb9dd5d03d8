// The foot of a decision: what the operation asks now, or how it ended.
import { useEffect, useRef } from "preact/hooks";
import type { Reply, SittingState } from "../../protocol.ts";
import { post } from "../api.ts";
import { labels } from "../labels.ts";
import { Checks } from "./checks.tsx";
import type { WholeScreen } from "./context.ts";
import { OutcomeRow } from "./outcome.tsx";
import { ConfirmRow, DecideRow, PasskeyRow, Row, whatIsSigned } from "./prompts.tsx";
import { Sections } from "./section.tsx";
import type { Standing } from "./verdicts.ts";

interface Props {
  sitting: string;
  state: SittingState;
  screen: WholeScreen | undefined;
  standings: Standing[];
  reopen?(): void;
}

export function Bar({ sitting, state, screen, standings, reopen }: Props) {
  const { prompt, outcome, unlocking, found, checks } = state;
  const bar = useRef<HTMLElement>(null);
  // Only the tab in which the person answered goes on by itself, and takes the focus.
  const hasReplied = useRef(false);
  useEffect(() => {
    if (hasReplied.current) bar.current?.focus({ preventScroll: true });
  }, [prompt?.step, outcome]);

  function send(reply: Reply) {
    hasReplied.current = true;
    return post(`sittings/${sitting}/steps/${prompt?.step}`, reply);
  }

  function row() {
    if (outcome) return <OutcomeRow outcome={outcome} reopen={reopen} />;
    const signs = whatIsSigned(standings);
    if (unlocking) return <Row title={labels.unlock} signs={signs} aside={labels.unlockWhy} />;
    if (prompt?.kind === "confirm")
      return <ConfirmRow key={prompt.step} {...prompt} signs={signs} send={send} />;
    if (prompt && prompt.kind !== "decide")
      return (
        <PasskeyRow
          key={prompt.step}
          request={prompt}
          atOnce={hasReplied.current}
          signs={signs}
          send={send}
        />
      );
    if (screen && prompt?.screen === screen.id)
      return <DecideRow screen={screen} standings={standings} send={send} />;
    return <Row title={screen && !hasReplied.current ? labels.loading : labels.working} isBusy />;
  }

  const asked = prompt?.kind === "confirm" ? prompt.sections : [];
  const sections = outcome?.kind === "refused" ? [] : [...found, ...asked];
  return (
    <section class="bar" ref={bar} tabIndex={-1} aria-label={labels.decision}>
      {sections.length > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        <div class="tray" tabIndex={0}>
          <Sections sections={sections} level="h2" />
        </div>
      )}
      {!outcome && <Checks checks={checks} />}
      <div aria-live="polite">{row()}</div>
    </section>
  );
}
