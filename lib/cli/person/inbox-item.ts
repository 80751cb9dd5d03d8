// What the live inbox does with one item. Signing goes through the same operations as on the command line.

import { answer } from "../../ops/change/answer.ts";
import { type RejectRequest, reject } from "../../ops/change/reject.ts";
import { approvePolicy } from "../../ops/policy/approve-policy.ts";
import type { EarlyChecks } from "../../ops/prove/early-checks.ts";
import { approve, wasDeclined } from "../../ops/sign/approve.ts";
import type { Proposal, ProposedGate } from "../../ops/sign/person.ts";
import type { InboxItem } from "../../ops/status/inbox.ts";
import { vouch } from "../../ops/vouch/vouch.ts";
import { describeItem, namedGates, openingCommand } from "../../report/text/inbox.ts";
import { print, printRefusal } from "../../report/text/print.ts";
import { heading } from "../../report/text/quote.ts";
import { type Style, terminalAt } from "../../report/text/terminal.ts";
import { isRefusal } from "../../workflow/finding.ts";
import type { Invocation } from "../command.ts";
import { askQuestion } from "./ask-question.ts";
import { ask, type OnDecline, terminalPerson } from "./terminal-person.ts";

type GatesItem = Extract<InboxItem, { kind: "gates" }>;
type QuestionItem = Extract<InboxItem, { kind: "question" }>;

const say = (text: string, style?: Style) => print(heading(text, style, terminalAt(1)).join("\n"));

const saySigned = ({ missing }: { missing?: string }, done: string) =>
  say(missing ? `Signed. It still needs ${missing}.` : done, "green");

/** Gates turned down together take one rejection, which sends the change back with all of them. */
async function askWhy(gates: string[], screen?: ProposedGate[]): Promise<RejectRequest[]> {
  const comments: string[] = [];
  let comment = await ask(`Why not ${gates.join(", ")}? (Enter leaves it waiting)`);
  while (comment) {
    comments.push(comment);
    comment = await ask("Another comment? (Enter sends them)");
  }
  const shown = screen?.filter(({ gate, content }) => content && gates.includes(gate));
  return comments.length > 0 ? [{ among: gates, comments, shown }] : [];
}

async function answerItem({ worktree, change, asked }: QuestionItem): Promise<void> {
  say(`${change} asks:`, "bold");
  const text = await askQuestion(asked);
  if (!text) return say("Left waiting.");
  const result = await answer(worktree, { change, id: asked.id, shown: asked.question, text });
  return isRefusal(result) ? printRefusal(result) : say(`Answered ${change}.`, "green");
}

export async function openItem(
  item: InboxItem,
  invocation: Invocation,
  early: EarlyChecks,
): Promise<void> {
  const key = invocation.value("key");
  const person = (onDecline?: OnDecline) => ({
    ...terminalPerson(invocation, onDecline),
    command: openingCommand(item),
  });
  if (item.kind === "question") return answerItem(item);
  say(`Opening ${describeItem(item)}`, "dim");
  if (item.kind === "policy") {
    const result = await approvePolicy(item.worktree, { key }, person());
    if (isRefusal(result)) return printRefusal(result);
    return saySigned(result, "The new policy is in force.");
  }
  if (item.kind === "vouch") {
    const result = await vouch(item.worktree, { message: item.message, key }, person());
    if (isRefusal(result)) return printRefusal(result);
    return saySigned(result, "Vouched.");
  }

  const rejections: RejectRequest[] = [];
  let declined = false;
  /** The first proposal. Later ones ask about it, and show nothing of their own. */
  let screen: ProposedGate[] | undefined;
  const reader = person(async (offered) => {
    declined = true;
    rejections.push(
      ...(await askWhy(
        offered.map(({ gate }) => gate),
        screen,
      )),
    );
  });
  const decide = (proposal: Proposal) => {
    screen ??= proposal.gates;
    return reader.decide(proposal);
  };
  const result = await approve(
    item.worktree,
    { change: item.change, gates: namedGates(item).map((gate) => ({ gate })), key, early },
    { ...reader, decide },
  );
  if (!isRefusal(result)) {
    const names = result.gates.map(({ gate, choice }) => (choice ? `${gate}=${choice}` : gate));
    say(`Approved ${names.join(", ")} of ${item.change} in ${result.commit.slice(0, 8)}.`, "green");
  } else if (!(declined && wasDeclined(result))) printRefusal(result);
  else if (rejections.length === 0) say("Left waiting.");

  await sendBack(item, rejections);
  if (isRefusal(result) && result.findings.some(({ rule }) => rule === "evidence-passing"))
    await rejectGates(item, screen);
}

export async function rejectItem(item: InboxItem): Promise<void> {
  return item.kind === "gates" ? rejectGates(item) : say("Only a change's gates can be rejected.");
}

async function rejectGates(item: GatesItem, screen?: ProposedGate[]): Promise<void> {
  const rejections = await askWhy(item.gates, screen);
  return rejections.length > 0 ? sendBack(item, rejections) : say("Left waiting.");
}

async function sendBack(
  { worktree, change }: GatesItem,
  rejections: RejectRequest[],
): Promise<void> {
  for (const rejection of rejections) {
    const result = await reject(worktree, { change, ...rejection });
    if (isRefusal(result)) {
      printRefusal(result);
      continue;
    }
    say(`Rejected ${result.gate} of ${change}. It is in ${result.stage}.`, "yellow");
    for (const notice of result.notices ?? []) say(notice);
  }
}
