import { editTree, fileAt } from "../../git/trees.ts";
import { isAboutCode, settleVerdicts } from "../../judge/commit.ts";
import type { Coverage } from "../../judge/coverage.ts";
import type { SignedManifest } from "../../judge/signed-manifests.ts";
import { readHandEdits } from "../../store/clone/hand-edits.ts";
import { readVerdicts } from "../../store/history/commit-facts.ts";
import { readCoverage, spanFromRoot, spanHistory } from "../../store/history/span.ts";
import { unlandedSpan } from "../../store/history/unlanded.ts";
import type { VouchGrant } from "../../workflow/approval.ts";
import { supersededIn } from "../../workflow/approval.ts";
import { type Delta, type Entry, pathsOf } from "../../workflow/manifest.ts";
import { ownership } from "../../workflow/ownership.ts";
import type { Session } from "../transaction/session.ts";

export interface UnsignedWork
  extends Partial<Pick<VouchGrant, "manifest" | "supersedes" | "excuses">> {
  /** An earlier vouch for the same content that waits for more signers. */
  waiting?: SignedManifest;
  policyFaults?: boolean;
}

/**
 * What a vouch would cover, given these staged edits. A server looks from the target and a full verify
 * from the root. They can disagree on what was last covered, and one signature must satisfy both.
 */
export async function unsignedWork(
  session: Session,
  edits: [string, Entry][],
): Promise<UnsignedWork> {
  const { repo, reader, head, trust } = session;
  const tree = edits.length > 0 ? await editTree(reader.objects, head, edits) : undefined;
  const near = await unlandedSpan(reader, head, trust);
  const first = await readCoverage(reader, near, { tree });
  const waiting = edits.length === 0 && (await waitingVouch(session, first));
  if (waiting) return { waiting };

  const whole = repo.shallowCommits().size > 0 ? near : await spanFromRoot(reader, trust, head);
  const history = await spanHistory(reader, whole);
  const forOthers = await leftToOpenChanges(session, first, edits);
  const isOurs = (path: string) => !forOthers.has(path);
  let [fromRoot, fromTarget] = [first, first];
  let supersedes = supersededIn([first.conflicts], isOurs);
  if (near.start !== whole.start) {
    // An approval that this vouch supersedes stops applying from either side.
    fromRoot = await readCoverage(reader, whole, { history, tree, supersedes });
    supersedes = supersededIn([first.conflicts, fromRoot.conflicts], isOurs);
    if (supersedes) fromTarget = await readCoverage(reader, near, { tree, supersedes });
  }

  const views = [fromRoot, fromTarget, first].map(
    ({ uncovered }) => new Map(uncovered.map((delta) => [delta.path, delta])),
  );
  const manifest = [...new Map(views.flatMap((view) => [...view])).values()]
    .filter(({ path }) => isOurs(path))
    .sort((a, b) => (a.path < b.path ? -1 : 1))
    .flatMap(({ path, new: entry }): Delta[] => {
      const olds = views
        .slice(0, 2)
        .map((view) => (view.has(path) ? (view.get(path)?.old ?? null) : entry));
      // The one that shows a difference goes first: it is the one that the person reads.
      return [...new Set(olds)]
        .sort((a, b) => Number(a === entry) - Number(b === entry))
        .map((old) => ({ path, old, new: entry }));
    });

  const signed = new Set(pathsOf(manifest));
  const findings = settleVerdicts(await readVerdicts(reader, history));
  const excuses = findings
    .filter(({ rule }) => rule !== "policy-approved")
    .flatMap((finding) =>
      (finding.paths ?? [finding.path ?? ""])
        .filter((path) => !(isAboutCode(finding) && signed.has(path)))
        .map((path) => ({ rule: finding.rule, path, commit: finding.commit ?? head })),
    );
  const policyFaults = findings.some(({ rule }) => rule === "policy-approved");
  return { manifest, supersedes, excuses: excuses.length > 0 ? excuses : undefined, policyFaults };
}

async function waitingVouch(
  { reader, head }: Session,
  { manifests }: Coverage,
): Promise<SignedManifest | undefined> {
  const waiting = manifests.findLast(
    ({ name, awaitsSigners }) => name === undefined && awaitsSigners,
  );
  const unchanged = (waiting?.grant.manifest ?? []).map(
    async (delta) => delta.new === (await fileAt(reader.objects, head, delta.path)),
  );
  return (await Promise.all(unchanged)).every(Boolean) ? waiting : undefined;
}

/** An open change's code is for its result to sign, unless it is staged now or was last edited by hand. */
async function leftToOpenChanges(
  { reader, view, trust }: Session,
  { uncovered }: Coverage,
  edits: [string, Entry][],
): Promise<Set<string>> {
  const open = await reader.openChanges(view, trust);
  const ownerOf = ownership(open, trust);
  const staged = new Set(edits.map(([path]) => path));
  const byHand = new Map(
    open.flatMap(({ id }) => readHandEdits(reader.repo, id)).map((edit) => [edit.path, edit.new]),
  );
  const theirs = uncovered.filter(
    (edit) => !staged.has(edit.path) && byHand.get(edit.path) !== edit.new && ownerOf(edit),
  );
  return new Set(pathsOf(theirs));
}
