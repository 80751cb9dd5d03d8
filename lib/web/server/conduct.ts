// Runs one signing operation for the person at the page, and sends back what they turned down.
import { errorMessage } from "../../errors.ts";
import { type Rejected, reject } from "../../ops/change/reject.ts";
import type { EarlyChecks } from "../../ops/prove/early-checks.ts";
import type { Delivered } from "../../ops/remote/deliver.ts";
import type { RemoteInbox } from "../../ops/remote/remote-inbox.ts";
import type { Person } from "../../ops/sign/person.ts";
import { formatDelivery } from "../../report/text/inbox.ts";
import { formatRefusal } from "../../report/text/print.ts";
import type { CommandLine } from "../../workflow/command-line.ts";
import { isRefusal, type Refusal } from "../../workflow/finding.ts";
import type { Outcome, Rejection } from "../protocol.ts";
import { pagePerson } from "./page-person.ts";
import type { Sitting } from "./sitting.ts";
import { WatchedChecks } from "./watched-checks.ts";

export interface Business<T> {
  cwd: string;
  /** The command that would open it again. */
  command: CommandLine;
  key?: string;
  /** Where `cwd` is a pushed branch's checkout. */
  remote?: RemoteInbox;
  operation(person: Person, early: EarlyChecks): Promise<T | Refusal>;
}

export interface Conducted<T> {
  result: T | Refusal;
  rejected?: Rejected | Refusal;
}

export async function conduct<T extends object>(
  sitting: Sitting,
  { cwd, command, key, remote, operation }: Business<T>,
): Promise<Conducted<T>> {
  const { person, hasScreen } = pagePerson(sitting, command);
  const checks = new WatchedChecks(key, person.checks, hasScreen);
  try {
    const result = await operation(person, checks).finally(() => checks.close());
    const { accepted = [], rejection } = sitting.decision ?? {};
    if (!isRefusal(result)) sitting.notes?.discardDrafts(accepted.map(({ gate }) => gate));
    // Where a signature has failed, the drafts wait for the next try.
    const hasFailed = isRefusal(result) && accepted.length > 0;
    const rejected = rejection && !hasFailed ? await sendBack(sitting, cwd, rejection) : undefined;
    const delivery = sitting.decision && (await remote?.deliver(cwd));
    if (isRefusal(delivery)) sitting.end({ kind: "refused", text: formatRefusal(delivery) });
    else sitting.end(outcomeOf(sitting, { result, rejected }, delivery));
    return { result, rejected };
  } catch (error) {
    sitting.end({ kind: "refused", text: errorMessage(error) });
    throw error;
  }
}

async function sendBack(sitting: Sitting, cwd: string, { gates, comments }: Rejection) {
  const { screen, notes, proposed, decision } = sitting;
  const shown = proposed.filter(
    ({ gate }) => !decision?.accepted?.some((one) => one.gate === gate),
  );
  const rejected = await reject(cwd, { change: screen?.change, among: gates, comments, shown });
  if (!isRefusal(rejected)) notes?.discardDrafts(gates);
  return rejected;
}

function outcomeOf(
  { decision }: Sitting,
  { result, rejected }: Conducted<object>,
  delivery?: Delivered,
): Outcome {
  if (isRefusal(rejected) && isRefusal(result))
    return { kind: "refused", text: formatRefusal(rejected) };
  // A signature stands, even where the rest could not be sent back.
  const sentBack = rejected && !isRefusal(rejected) ? decision?.rejection?.gates : undefined;
  const notices = [
    ...(isRefusal(rejected) ? [formatRefusal(rejected)] : (rejected?.notices ?? [])),
    ...(delivery ? [formatDelivery(delivery)] : []),
  ];
  if (!isRefusal(result))
    return {
      kind: "done",
      commit: "commit" in result ? String(result.commit) : undefined,
      sentBack,
      notices,
    };
  if (sentBack) return { kind: "done", sentBack, notices };
  const hasDeclined = decision !== undefined && !decision.accepted?.length;
  return hasDeclined ? { kind: "left" } : { kind: "refused", text: formatRefusal(result) };
}
