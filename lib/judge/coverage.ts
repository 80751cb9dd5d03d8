import type { SignedCode } from "../workflow/approval.ts";
import type { Signed } from "../workflow/change.ts";
import type { Delta, Entry } from "../workflow/manifest.ts";
import { isGuarded, isPolicyPath, isRetired, type Policy } from "../workflow/policy.ts";
import { followPolicy, type PolicyRecord, type Trust } from "../workflow/policy-chain.ts";
import { applyEdits, editsByPath, type OpenPath } from "./edits.ts";
import type { Contents } from "./replay.ts";
import { type SignedManifest, signedManifest } from "./signed-manifests.ts";

/** One move of the target on its way from the old tree to the new. History only orders these; it vouches for nothing. */
export interface Step {
  commit: string;
  deltas: readonly Delta[];
  /** The archived folders, new to the target, that reach their final form here, oldest first. */
  records: Signed[];
  policyRecords: PolicyRecord[];
}

export interface CoverageFacts {
  root: string;
  /** The target's policy. */
  policy: Policy;
  /** As the new tree gives it to whoever comes next. */
  trustAfter: Trust | undefined;
  /** In seconds. Given when the approvals are arriving now, so that their keys must still be valid. */
  now?: number;
  steps: readonly Step[];
  /** What a signature that is yet to be made will supersede. */
  supersedes?: SignedCode["supersedes"];
  /** Edits of a path in the commits that led up to a record. */
  sightings(record: string, path: string): Delta[];
}

export interface Coverage {
  /** In force at the end. */
  policy: Policy;
  /** From the last covered content to the present, sorted by path. */
  uncovered: Delta[];
  /** For an uncovered path, the approvals that cannot be replayed on it. */
  conflicts: Record<string, string[]>;
  /** For an uncovered path, the last approval that did not match the content it arrived with. */
  mismatches: Record<string, string>;
  manifests: SignedManifest[];
  /** Policy approvals that do not lead to the policy in force. */
  strayPolicies: string[];
}

/** Follows each guarded path through the signed manifests, and returns what they leave unexplained. */
export async function findCoverage(facts: CoverageFacts, contents: Contents): Promise<Coverage> {
  const { steps, policy, strayPolicies } = weighApprovals(facts);
  const manifests = steps.flatMap((step) => step.manifests);
  const superseding = [
    facts.supersedes,
    ...manifests.map(({ grant, problem }) => (problem ? undefined : grant.supersedes)),
  ];
  const superseded = new Set(
    superseding.flatMap((byPath) =>
      Object.entries(byPath ?? {}).flatMap(([path, ids]) => ids.map((id) => `${id}\0${path}`)),
    ),
  );

  const open = new Map<string, OpenPath>();
  const protectedEdits = new Map<string, Entry>();
  for (const { commit, deltas, manifests: arriving, policies, before, after } of steps) {
    const guards = (path: string) =>
      open.has(path) || (guardedBy(before, path) && (after === before || guardedBy(after, path)));
    const lastToProtect = (path: string) =>
      policies.findLast(({ settings }) => isPolicyPath(settings, path));
    for (const { path, old, new: actual } of deltas) {
      const known = open.get(path);
      if (known) known.actual = actual;
      else if (guards(path)) open.set(path, { covered: old, actual, conflicts: [] });
      if (lastToProtect(path)) protectedEdits.set(path, actual);
    }
    // A file that stops being policy goes on as code, from the content that a policy approval last covered.
    for (const [path, actual] of after === before ? [] : protectedEdits) {
      if (isPolicyPath(after.settings, path)) continue;
      open.set(path, { covered: lastToProtect(path)?.files[path] ?? null, actual, conflicts: [] });
      protectedEdits.delete(path);
    }
    for (const [path, edits] of editsByPath(
      arriving,
      (id, path) => guards(path) && !superseded.has(`${id}\0${path}`),
    )) {
      const unchanged = open.has(path) ? null : await contents.entryAt(commit, path);
      const state = open.get(path) ?? { covered: unchanged, actual: unchanged, conflicts: [] };
      const last = edits.at(-1)?.id;
      await applyEdits(path, state, edits, facts, contents);
      state.mismatch = state.covered === state.actual ? undefined : last;
      if (state.mismatch || state.conflicts.length > 0) open.set(path, state);
      else open.delete(path);
    }
  }

  const left = [...open]
    .filter(
      ([path, { covered, actual, conflicts }]) =>
        (covered !== actual || conflicts.length > 0) && guardedBy(policy, path),
    )
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    policy,
    manifests,
    strayPolicies,
    uncovered: left.map(([path, { covered, actual }]) => ({ path, old: covered, new: actual })),
    conflicts: Object.fromEntries(
      left.flatMap(([path, { conflicts }]) =>
        conflicts.length > 0 ? [[path, conflicts.map(({ id }) => id)]] : [],
      ),
    ),
    mismatches: Object.fromEntries(
      left.flatMap(([path, { mismatch }]) => (mismatch ? [[path, mismatch]] : [])),
    ),
  };
}

const guardedBy = (policy: Policy, path: string) =>
  !isRetired(policy) && isGuarded(policy.settings, path);

/** Works out the policy in force at each step, and which of the arriving approvals count under it. */
function weighApprovals({ root, policy: start, steps, now, trustAfter }: CoverageFacts) {
  let policy = start;
  const weighed = steps.map(({ commit, deltas, records, policyRecords }) => {
    const policies =
      policyRecords.length > 0 ? followPolicy(policy, policyRecords, root, now) : [policy];
    const before = policy;
    policy = policies.at(-1) ?? before;
    // An approval that names no policy of this step is judged by the one before it, which must come first.
    const candidates = [before, ...policies.filter((one) => one !== before)];
    const manifests = records.flatMap(
      (record) => signedManifest(record, root, candidates, now) ?? [],
    );
    return { commit, deltas, manifests, policies: candidates, before, after: policy };
  });
  // The next landing starts from what the tree says, so that must be the policy reached here, with no loose end.
  const loose = new Set([...(trustAfter?.latest ?? []), trustAfter?.current.id]);
  const arrived = steps.flatMap(({ policyRecords }) => policyRecords.map(({ id }) => id));
  const strays = arrived.filter((id) => id !== policy.id && loose.has(id));
  const diverges = arrived.length > 0 && trustAfter && trustAfter.current.id !== policy.id;
  return {
    steps: weighed,
    policy,
    strayPolicies: strays.length === 0 && diverges ? [trustAfter.current.id] : strays,
  };
}

/** The coverage after edits that bring no approval with them. */
export function withFurtherEdits<T extends Omit<Coverage, "policy">>(
  coverage: T,
  deltas: readonly Delta[],
  policy: Policy,
): T {
  const open = new Map(coverage.uncovered.map((delta) => [delta.path, delta]));
  for (const delta of deltas) {
    if (guardedBy(policy, delta.path))
      open.set(delta.path, { ...(open.get(delta.path) ?? delta), new: delta.new });
  }
  const left = [...open.values()].filter(
    (delta) => delta.old !== delta.new || Object.hasOwn(coverage.conflicts, delta.path),
  );
  return { ...coverage, uncovered: left.sort((a, b) => (a.path < b.path ? -1 : 1)) };
}

/** The approvals that no longer cover what they were given for, with the paths in question. */
export function staleManifests({
  uncovered,
  conflicts,
  mismatches,
  manifests,
}: Omit<Coverage, "policy">): { signed: SignedManifest; paths: string[] }[] {
  if (uncovered.length === 0) return [];
  const left = new Set(uncovered.map(({ path }) => path));
  const blames = (id: string, path: string) =>
    Object.hasOwn(conflicts, path) ? conflicts[path]?.includes(id) : mismatches[path] === id;
  return manifests.flatMap((signed) => {
    const listed = new Set((signed.grant.manifest ?? []).map(({ path }) => path));
    const paths = [...listed].filter(
      (path) => left.has(path) && (signed.problem || blames(signed.id, path)),
    );
    return paths.length > 0 ? [{ signed, paths }] : [];
  });
}
