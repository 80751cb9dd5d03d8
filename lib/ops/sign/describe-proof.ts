// The part of a screen that says what the checks showed, and who saw it.
import { excerptOf } from "../../evidence/excerpt.ts";
import type { Result } from "../../evidence/run-check.ts";
import { type CheckDetails, describeCheck } from "../../workflow/artifacts.ts";
import { escapedPath, type FileDiff } from "../../workflow/diff/file-diff.ts";
import {
  isWarning,
  type Observation,
  observe,
  type Proven,
} from "../../workflow/proving/observations.ts";
import { checkKey } from "../../workflow/scope.ts";
import type { Offered } from "../prove/offered.ts";
import { listed, type Section } from "./person.ts";

/** The whole diff follows on the same screen. */
const MOST_ROWS = 60;
const EXCERPT_BYTES = 1500;

export interface ProofSections {
  /** These open the screen. */
  warnings: Section[];
  checks: Section[];
}

const WARNING_TITLES: Partial<Record<Observation["id"], string>> = {
  weakened: "The tests may have been weakened",
  skipped: "A test that would fail is skipped",
  flaky: "A check is flaky",
};

const whose = ({ by }: Proven) => (by === "agent" ? ", as the agent reports" : "");

export function describeWarnings(proven: Proven, diffs: readonly FileDiff[]): Section[] {
  const warnings = observe(proven).filter(isWarning);
  if (warnings.length === 0) return [];
  return [
    ...warnings.flatMap(({ id, text }) =>
      listed(`${WARNING_TITLES[id]}${whose(proven)}`, [text], "warning"),
    ),
    ...listed("The agent's reason", [proven.reason ?? "It gave none."]),
    ...(warnings.some(({ id }) => id !== "flaky") ? hunksBehind(proven, diffs) : []),
  ];
}

export function describeNotes(proven: Proven, diffs: readonly FileDiff[]): Section[] {
  const notes = observe(proven).filter((one) => !isWarning(one));
  const texts = notes.map(({ text }) => text);
  const changesBehaviour = notes.some(({ id }) => id === "changes-behaviour");
  return [
    ...listed(`What the tests show${whose(proven)}`, texts),
    ...(changesBehaviour ? hunksBehind(proven, diffs) : []),
  ];
}

function hunksBehind({ trials }: Proven, diffs: readonly FileDiff[]): Section[] {
  const paths = [...new Set([...(trials?.skips ?? []), ...(trials?.altered ?? [])])];
  const rows = paths
    .flatMap((path) => diffs.filter((diff) => diff.path === path && diff.patch))
    .flatMap(({ path, patch }) => [`file ${escapedPath(path)}`, ...patch.split("\n")]);
  if (rows.length === 0) return [];
  const part = rows.length > MOST_ROWS ? `, the first ${MOST_ROWS} lines of ${rows.length}` : "";
  const body = rows.slice(0, MOST_ROWS).join("\n");
  return [{ title: `The edits to tests and checks${part}`, kind: "diff", body }];
}

const IN_PLACE = " (in the work tree, since a dependency points back there)";

export function describeCommands(
  title: string,
  commands: readonly CheckDetails[],
  proven?: Proven,
) {
  const inPlace = new Set(proven?.runs?.filter((run) => run.in_place).map(checkKey));
  const line = (check: CheckDetails) =>
    describeCheck(check) +
    (check.timeout ? ` (at most ${check.timeout} s)` : "") +
    (inPlace.has(checkKey(check)) ? IN_PLACE : "");
  return listed(title, commands.map(line));
}

export function describePassed({ commands }: Offered, proven: Proven): Section[] {
  const where = proven.by === "sandbox" ? ", in a sandbox" : "";
  const borrowed = proven.dependencies === "copied" ? ", with the agent's dependencies" : "";
  return describeCommands(
    `Checks, which passed again just now${where}${borrowed}`,
    commands,
    proven,
  );
}

/** What a yes to running outside the sandbox is a yes to. */
export function describeOutside(
  { settings, commands }: Offered,
  why: string,
  failed: readonly Result[] = [],
): Section[] {
  const [first] = failed;
  const all = [...settings.setup.map((run) => ({ run })), ...commands];
  return [
    ...listed("The checks cannot be confirmed in a sandbox", [why]),
    ...listed(
      `What ${first && describeCheck(first.run)} printed there`,
      first?.output.trim() ? excerptOf(first.output, EXCERPT_BYTES) : [],
    ),
    ...describeCommands(
      "These would run with your rights, and so would the code that they call",
      all,
    ),
    ...listed("They would be given", settings.carry),
  ];
}
