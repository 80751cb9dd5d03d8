import type { EarlyChecks } from "../../ops/prove/early-checks.ts";
import type { Person } from "../../ops/sign/person.ts";
import { print, printAside, printRefusal } from "../../report/text/print.ts";
import { printableLine } from "../../report/text/printable.ts";
import { skill } from "../../workflow/command-line.ts";
import { isRefusal, type Refusal } from "../../workflow/finding.ts";
import type { Invocation } from "../command.ts";
import { web } from "../web.ts";
import { terminalPerson } from "./terminal-person.ts";

type Operation<T> = (person: Person, early?: EarlyChecks) => Promise<T | Refusal>;

/** Runs an operation for the person: in a browser if that option is given, or else at this terminal. */
export async function withPerson<T extends object>(
  invocation: Invocation,
  option: "web" | "passkey",
  operation: Operation<T>,
): Promise<T | Refusal> {
  if (!invocation.flag(option)) return operation(terminalPerson(invocation));

  const { cwd, argv, json, value } = invocation;
  const { result, rejected } = await web().decideInPage({
    cwd,
    command: skill(...argv.filter((word) => word !== "--json")),
    key: value("key"),
    announce: (address) => (json ? printAside : print)(`Open ${address}`),
    operation,
  });
  if (isRefusal(rejected)) printRefusal(rejected);
  if (!rejected || isRefusal(rejected)) return result;

  const note = printableLine(
    `Your comments are sent, and ${rejected.change} is in ${rejected.stage}.`,
  );
  if (isRefusal(result)) return { refused: result.refused, findings: [sentBack(note)] };
  printAside(note);
  return { ...result, stage: rejected.stage, next: rejected.next };
}

const sentBack = (message: string) =>
  ({ rule: "gate-approved", message, next: { actor: "agent", command: skill("next") } }) as const;
