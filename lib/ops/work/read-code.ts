import { diffTrees, fileAt } from "../../git/trees.ts";
import { staleManifests } from "../../judge/coverage.ts";
import { readCoverage } from "../../store/history/span.ts";
import { readUnlanded, type Unlanded, unlandedSpan } from "../../store/history/unlanded.ts";
import { LIMITS } from "../../store/parse/limits.ts";
import { fileFindings } from "../../store/parse/parsed.ts";
import { decodeText } from "../../store/parse/text.ts";
import { parseEntry } from "../../store/read/source.ts";
import type { Change } from "../../workflow/change.ts";
import { digestOf } from "../../workflow/digest.ts";
import type { Finding } from "../../workflow/finding.ts";
import { matcher } from "../../workflow/globs.ts";
import { baselineOf } from "../../workflow/journal.ts";
import { type Delta, isRegularFile, pathsOf } from "../../workflow/manifest.ts";
import { ownership } from "../../workflow/ownership.ts";
import { CHANGES, isUnder } from "../../workflow/paths.ts";
import type { Code } from "../../workflow/proofs/proof.ts";
import { ownFiles } from "../../workflow/scope.ts";
import type { Draft } from "../transaction/draft.ts";
import { isManual, type Session } from "../transaction/session.ts";
import { unapprovedRequirements } from "./openspec-requirements.ts";

/** What the target lacks, once the draft is committed. */
export async function unlandedWith(
  { reader, head, trust }: Session,
  draft: Draft,
): Promise<Unlanded> {
  const edits = await diffTrees(reader.objects, head, draft.tree);
  if (edits.every(({ path }) => isUnder(path, CHANGES))) return readUnlanded(reader, head, trust);
  const span = await unlandedSpan(reader, head, trust);
  return { ...(await readCoverage(reader, span, { tree: draft.tree })), start: span.start };
}

/** A change's manifest is the uncovered difference that it owns. The rest is not its to sign. */
export async function readCode(
  session: Session,
  change: Change,
  unlanded: Unlanded,
): Promise<Code> {
  const { reader, view, trust } = session;
  const ownerOf = ownership(await reader.openChanges(view, trust), trust, change);
  const manifest = unlanded.uncovered.filter((edit) => ownerOf(edit) === change);
  const outside = unlanded.uncovered.filter((edit) => !ownerOf(edit));
  const limited = change.workflow.stages.some((stage) => stage.limited) && manifest.length > 0;
  const countLines = async () =>
    (await import("../../git/patches.ts")).changedLines(reader.repo, manifest);
  return {
    manifest,
    strays: outside.length > 0 ? await straysAmong(outside, session, change, unlanded) : [],
    faults: change.workflow.folder && (await documentFaults(session, change, manifest)),
    lines:
      limited && manifest.length <= trust.current.settings.limits.quick_files
        ? await reader.memo.get(`lines-${digestOf(manifest)}`, countLines)
        : undefined,
  };
}

/** No check reads the specs that another tool keeps or merges, so a conflict marker in one would land. */
async function documentFaults(
  session: Session,
  change: Change,
  manifest: Delta[],
): Promise<Finding[]> {
  const [isOwn, isShared] = [ownFiles(change), matcher(change.workflow.scope ?? [])];
  const faults = manifest.map(async ({ path, new: entry }) => {
    if (!path.endsWith(".md") || !isRegularFile(entry) || !(isOwn(path) || isShared(path)))
      return [];
    const { problems } = await parseEntry(session.reader, "document", entry, async (blob) => {
      const text = decodeText(blob, LIMITS.jsonBytes);
      return text.problems ? text : { value: true };
    });
    return fileFindings(path, problems);
  });
  return (await Promise.all([...faults, unapprovedRequirements(session, change, manifest)])).flat();
}

/** Hand edits, other changes' work and what was there before the baseline wait for their own signatures. */
async function straysAmong(
  outside: Delta[],
  { repo, reader, trust }: Session,
  change: Change,
  unlanded: Unlanded,
): Promise<string[]> {
  if (isManual(repo) || trust.current.settings.outside_changes === "report") return [];

  const stale = new Set(staleManifests(unlanded).flatMap(({ paths }) => paths));
  const candidates = outside.filter(({ path }) => !stale.has(path));
  const baseline = await reader.objects.commitId(baselineOf(change.state) ?? "HEAD");
  const before = await Promise.all(
    candidates.map(({ path, old }) => (baseline ? fileAt(reader.objects, baseline, path) : old)),
  );
  return pathsOf(candidates.filter((delta, index) => delta.new !== before[index]));
}
