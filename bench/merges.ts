// How often does honest work need a second signature? Usage: npm run bench:merges -- REPOSITORY...
//
// Takes each clean merge in a project's history in which both sides touch one file. Each side becomes one approval, with
// the hunks that a screen would show. The first has landed, and the landing judge is asked about the merged tree.
// The signatures are stand-ins: only the placing of hunks is measured.
import { listCommits } from "../lib/git/commits.ts";
import { trialMerge } from "../lib/git/merging.ts";
import { diffTrees } from "../lib/git/trees.ts";
import { findCoverage } from "../lib/judge/coverage/coverage.ts";
import { hunksFile } from "../lib/judge/coverage/signed-manifests.ts";
import { type Session, withReader } from "../lib/ops/transaction/session.ts";
import { signedCode } from "../lib/ops/work/signed-code.ts";
import { lookupsFor } from "../lib/store/history/lookups.ts";
import type { Reader } from "../lib/store/read/reader.ts";
import type { Statement } from "../lib/workflow/approval.ts";
import type { Signed } from "../lib/workflow/change.ts";
import { type Manifest, pathsOf, plainFile } from "../lib/workflow/manifest.ts";
import { DEFAULT_SETTINGS, type Policy } from "../lib/workflow/policy.ts";

const ROOT = "root";
const policy: Policy = {
  id: "policy",
  settings: { ...DEFAULT_SETTINGS, generated: [] },
  signers: [{ principals: ["signer"], type: "stand-in", key: "key" }],
  files: { ".skill/policy.yaml": "present" },
};

async function vouchFor(
  reader: Reader,
  id: string,
  manifest: Manifest,
  base: string,
): Promise<Signed> {
  const session = { reader, repo: reader.repo, trust: { current: policy } } as Session;
  const code = await signedCode(session, [{ manifest, gaps: { conflicts: {}, latest: {} } }], base);
  const statement: Statement = {
    schema_version: 2,
    repository: ROOT,
    change: id,
    policy: policy.id,
    signed_at: "",
    gates: [{ gate: "vouch", digest: id, ...code }],
  };
  const approvals = [
    { file: "vouch.json", statement, signature: { type: "stand-in", key: "key", time: 0 } },
  ];
  const files = { [hunksFile(code.hunks ?? "")]: plainFile(code.hunks ?? "") };
  return { id, folder: id, files, approvals, journalDigests: [], problems: [] };
}

/** `placed elsewhere` means that every hunk found a place, and the result is not git's merge. */
type Outcome = "conflict" | "no shared file" | "landed" | "no place" | "placed elsewhere";

async function tryMerge(
  reader: Reader,
  target: string,
  branch: string,
): Promise<[Outcome, string[]?]> {
  const { repo, objects } = reader;
  const base = await repo.mergeBase(target, branch);
  if (!base) return ["no shared file"];
  const [ours, theirs] = await Promise.all([
    diffTrees(objects, base, target),
    diffTrees(objects, base, branch),
  ]);
  const touched = new Set(pathsOf(ours));
  if (!theirs.some(({ path }) => touched.has(path))) return ["no shared file"];
  const { tree, conflicts } = await trialMerge(repo, target, branch);
  if (conflicts.length > 0) return ["conflict"];

  const landed = await vouchFor(reader, "landed", ours, base);
  const facts = {
    start: target,
    head: branch,
    deltas: await diffTrees(objects, target, tree),
    root: ROOT,
    policy,
    trustAfter: undefined,
    past: false,
    records: [await vouchFor(reader, "arriving", theirs, base)],
    policyRecords: [],
    open: [],
    strangers: [],
  };
  const lookups = {
    ...lookupsFor(reader, tree, async () => []),
    archivedBetween: async () => [landed],
  };
  const gaps = await findCoverage(facts, lookups);
  if (gaps.uncovered.length === 0) return ["landed"];
  const allPlaced =
    gaps.uncovered.some(({ path }) => !gaps.conflicts[path]) &&
    Object.keys(gaps.conflicts).length === 0;
  return [allPlaced ? "placed elsewhere" : "no place", pathsOf(gaps.uncovered)];
}

for (const folder of process.argv.slice(2)) {
  const merges = await withReader(folder, "fresh", ({ repo }) =>
    listCommits(repo, ["--min-parents=2", "--max-parents=2", "--parents", "HEAD"]),
  );
  const counts: Partial<Record<Outcome, number>> = {};
  for (const [merge, target = "", branch = ""] of merges.map((line) => line.split(" "))) {
    const [outcome, paths] = await withReader(folder, "fresh", (reader) =>
      tryMerge(reader, target, branch),
    );
    counts[outcome] = (counts[outcome] ?? 0) + 1;
    if (paths) console.log(`${merge?.slice(0, 10)} ${outcome}: ${paths.join(" ")}`);
  }
  console.log(folder, counts);
}
