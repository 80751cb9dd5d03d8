// Runs one signing operation for the person at the page, and sends back what they turned down.
import { errorMessage } from "../../errors.ts";
import { type Rejected, reject } from "../../ops/change/go-back.ts";
import type { EarlyChecks } from "../../ops/prove/early-checks.ts";
import type { Person } from "../../ops/sign/person.ts";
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
  operation(person: Person, early: EarlyChecks): Promise<T | Refusal>;
}

export interface Conducted<T> {
  result: T | Refusal;
  rejected?: Rejected | Refusal;
}

export async function conduct<T extends object>(
  sitting: Sitting,
  { cwd, command, key, operation }: Business<T>,
): Promise<Conducted<T>> {
  const person = pagePerson(sitting, command);
  const checks = new WatchedChecks(key, person.checks);
  try {
    const result = await operation(person, checks).finally(() => checks.close());
    const { accepted = [], rejection } = sitting.decision ?? {};
    if (!isRefusal(result)) sitting.notes?.discardDrafts(accepted.map(({ gate }) => gate));
    // Where a signature has failed, the drafts wait for the next try.
    const hasFailed = isRefusal(result) && accepted.length > 0;
    const rejected = rejection && !hasFailed ? await sendBack(sitting, cwd, rejection) : undefined;
    sitting.end(outcomeOf(sitting, { result, rejected }));
    return { result, rejected };
  } catch (error) {
    sitting.end({ kind: "refused", text: errorMessage(error) });
    throw error;
  }
}

/** Gates turned down together take one rejection, which sends the change back with all of them. */
async function sendBack({ screen, notes }: Sitting, cwd: string, { gates, comments }: Rejection) {
  const rejected = await reject(cwd, { change: screen?.change, among: gates, comments });
  if (!isRefusal(rejected)) notes?.discardDrafts(gates);
  return rejected;
}

function outcomeOf({ decision }: Sitting, { result, rejected }: Conducted<object>): Outcome {
  if (isRefusal(rejected)) return { kind: "refused", text: formatRefusal(rejected) };
  const sentBack = rejected && decision?.rejection?.gates;
  const notices = rejected?.notices;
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
