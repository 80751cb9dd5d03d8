// Format 1 committed the end of each check's output, secrets included. Striking that out is the one edit that the
// archive takes. It needs a signature, and no signature can make it any other edit.
import { type Grant, isVouch } from "../../workflow/approval.ts";
import { isChange, type Signed } from "../../workflow/change.ts";
import { canonical } from "../../workflow/digest.ts";
import type { EvidenceFile } from "../../workflow/evidence.ts";
import type { Delta } from "../../workflow/manifest.ts";
import { ARCHIVE, isUnder } from "../../workflow/paths.ts";

export const holdsOutput = ({ runs }: EvidenceFile) => runs.some((run) => run.output_tail);

export function struck<T extends EvidenceFile>(evidence: T): T {
  return { ...evidence, runs: evidence.runs.map((run) => ({ ...run, output_tail: "" })) };
}

export const strikesIn = (grants: readonly Grant[]): Delta[] =>
  grants.filter(isVouch).flatMap(({ strikes = [] }) => strikes);

/** Whether this archived file is the same evidence, less its output. */
export function losesOnlyOutput(before: Signed, after: Signed, file: string): boolean {
  if (!isChange(before) || !isChange(after)) return false;
  if (!isUnder(before.folder, ARCHIVE) || after.folder !== before.folder) return false;
  const [old, now] = [before, after].map(({ evidence }) =>
    evidence.find((one) => one.file === file),
  );
  return old !== undefined && holdsOutput(old) && canonical(now) === canonical(struck(old));
}

export function isSignedStrike(
  before: Signed,
  after: Signed,
  file: string,
  strikes: readonly Delta[],
): boolean {
  const isThisEdit = (strike: Delta) =>
    strike.path === `${before.folder}/${file}` &&
    strike.old === before.files[file] &&
    strike.new === after.files[file];
  return strikes.some(isThisEdit) && losesOnlyOutput(before, after, file);
}

/** Whether two copies of an archived folder differ by signed strikes alone. */
export function isOnlyStruck(before: Signed, after: Signed, strikes: readonly Delta[]): boolean {
  const differing = Object.keys({ ...before.files, ...after.files }).filter(
    (file) => before.files[file] !== after.files[file],
  );
  return (
    differing.length > 0 && differing.every((file) => isSignedStrike(before, after, file, strikes))
  );
}
