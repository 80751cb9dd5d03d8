import type { SignedQuestion } from "../../workflow/approval.ts";
import type { CommandLine } from "../../workflow/command-line.ts";
import { canonical } from "../../workflow/digest.ts";
import { impossible, listSome, type Refusal } from "../../workflow/finding.ts";
import type { Manifest } from "../../workflow/manifest.ts";

const MOST_NAMED = 20;

/** What a screen shows of a grant. */
export interface Content {
  subjects?: Record<string, string>;
  manifest?: Manifest;
  files?: Record<string, string>;
  questions?: readonly SignedQuestion[];
}

/** Names the files, subjects and questions in which two readings differ. */
export function whatChanged(before: readonly Content[], after: readonly Content[]): string[] {
  const [then, now] = [partsOf(before), partsOf(after)];
  const names = new Set([...then.keys(), ...now.keys()]);
  return [...names].filter((name) => then.get(name) !== now.get(name));
}

function partsOf(contents: readonly Content[]): Map<string, string> {
  const parts = new Map<string, string>();
  for (const { subjects, files, manifest = [], questions = [] } of contents) {
    for (const [name, digest] of Object.entries({ ...subjects, ...files })) parts.set(name, digest);
    for (const { path, old, new: entry } of manifest) parts.set(path, `${old} ${entry}`);
    for (const question of questions) parts.set(`question ${question.id}`, canonical(question));
  }
  return parts;
}

/** `command` shows it again. */
export function changedSinceShown(refused: string, command: CommandLine, names: string[]): Refusal {
  const refusal = impossible(
    refused,
    "What you were shown has changed since, so nothing was recorded.",
    { actor: "human", repair: "Read it again", command },
  );
  return names.length > 0
    ? { ...refusal, note: `Changed: ${listSome(names, MOST_NAMED)}.` }
    : refusal;
}
