import type { Next } from "../../ops/work/next.ts";
import { spelled } from "../../runnable.ts";
import { formatNextStep } from "./print.ts";
import { printableLine } from "./printable.ts";

export function formatNext(next: Next): string {
  const {
    change,
    stage,
    actor,
    summary,
    blockers,
    more_blockers,
    question,
    gates,
    rejections,
    tasks,
    requests,
    read,
    write,
    command,
  } = next;
  const repair = blockers.find(
    (blocker) => !blocker.next.command || command?.extends(blocker.next.command),
  )?.next.repair;
  const lines = [
    change && `${change}: ${stage}`,
    summary,
    ...(rejections ?? []).map(({ gate, reason }) => `Rejected, ${gate}: ${reason}`),
    question &&
      `Question ${question.id}${question.blocking === false ? " (optional)" : ""}: ${question.question}`,
    question?.options && `  Options: ${question.options.join(" | ")}`,
    question?.source && `  From: ${question.source}`,
    question?.why && `  Why: ${question.why}`,
    question?.fallback && `  Without an answer: ${question.fallback}`,
    ...(tasks ?? []).map(({ id, title, files, failed }) =>
      [`Task ${id}${failed ? " (failed)" : ""}`, title, files?.slice(0, 5).join(", ")]
        .filter(Boolean)
        .join(": "),
    ),
    gates && gates.length > blockers.length && `One signature can cover: ${gates.join(", ")}`,
    requests && `Waiting for a person, while other work goes on: ${requests.join(", ")}`,
    read.length > 0 && `Read: ${read.join(" ")}`,
    write.length > 0 && `Write: ${write.join(" ")}`,
    ...blockers.map(({ message, rule }) => `- ${message} [${rule}]`),
    more_blockers && `- and ${more_blockers} more; see ${spelled("status")}`,
  ];
  const requestOnly = rejections?.every(({ gate }) => gate.startsWith("scope-"));
  const step = formatNextStep({
    actor,
    repair:
      repair ??
      (rejections && actor === "agent" && !requestOnly
        ? "Deal with the rejection first, then run"
        : tasks && "Write and commit it, then run"),
    command: command ?? undefined,
  });
  return [...lines.filter((line) => typeof line === "string").map(printableLine), step].join("\n");
}
