// A policy edit can turn a path into code, or out of it. This says what each path is at the end, and since when.

import { canonical } from "../../workflow/digest.ts";
import type { Delta, Entry } from "../../workflow/manifest.ts";
import { pathsOf } from "../../workflow/manifest.ts";
import { isUnder, KIT } from "../../workflow/paths.ts";
import type { Policy } from "../../workflow/policy.ts";
import { isGuarded, isPolicyPath, isRetired } from "../../workflow/policy.ts";
import type { CoverageFacts, Lookups } from "./facts.ts";
import type { PolicyChain } from "./policy-edits.ts";
import type { SignedManifest } from "./signed-manifests.ts";

type Status = "code" | "policy" | "free";

export class PathStatuses {
  /** Each policy edit's shown entries, by path. */
  private readonly shown: Map<string, Entry>[];
  /** Most chains never touch `guarded` or `protected`. */
  private readonly turningPoints: number[];

  constructor(
    private readonly chain: PolicyChain,
    private readonly facts: CoverageFacts,
    private readonly lookups: Lookups,
    sound: readonly SignedManifest[] = [],
  ) {
    const isShown = facts.past || chain.length === 1 ? () => true : hidesNothing(facts, sound);
    this.shown = chain.map(
      ({ grant }) =>
        new Map(grant?.manifest?.filter(isShown).map((delta) => [delta.path, delta.new])),
    );
    const rules = chain.map(({ policy }) =>
      canonical([policy.settings.guarded, policy.settings.protected, isRetired(policy)]),
    );
    const listsOutsiders = (at: number) =>
      [...(this.shown[at]?.keys() ?? [])].some((path) => !isUnder(path, KIT));
    this.turningPoints = [...chain.keys()].filter(
      (at) => at > 0 && (rules[at] !== rules[at - 1] || listsOutsiders(at)),
    );
  }

  /** What a path is under the policy at `until`, what it was before, and the place in the chain where it turned. */
  history(path: string, until = Infinity): { status: Status; was?: Status; since: number } {
    let known: ReturnType<PathStatuses["history"]> = {
      status: statusUnder(this.chain[0].policy, path),
      since: 0,
    };
    for (const at of this.turningPoints.filter((point) => point <= until)) {
      const { policy } = this.chain[at] as PolicyChain[number];
      const status = statusUnder(policy, path);
      // Protecting a folder accepts only what the signer saw of it. A file deleted before is still owed a signature.
      const unseen =
        status === "policy" &&
        !Object.hasOwn(policy.files, path) &&
        this.shown[at]?.get(path) !== null;
      if (status !== known.status && !(unseen && known.status === "code"))
        known = { status, was: known.status, since: at };
    }
    return known;
  }

  /** Whether a path was no code at some time between a policy and the start. An audit would see that, so a range must too. */
  turnedBeforeStart(path: string, policyId: string): boolean {
    const first = this.chain[0].policy.id;
    if (policyId === first) return false;
    const all = Object.values(this.facts.trustAfter?.policies ?? {});
    const [from, to] = [policyId, first].map((id) =>
      all.findIndex((policy) => policy.id === id),
    ) as [number, number];
    return (
      from >= 0 &&
      all.slice(from, Math.max(to, 0)).some((policy) => statusUnder(policy, path) !== "code")
    );
  }

  /** Whether a path has been code under every policy from this one to the start's. */
  wasCodeSince(policyId: string, path: string): boolean {
    return this.history(path, 0).status === "code" && !this.turnedBeforeStart(path, policyId);
  }

  isCode(path: string): boolean {
    return this.history(path).status === "code";
  }

  /** A path's history up to the last policy under which it was code. One that no longer is may yet be a rename's source. */
  asLastCode(path: string): ReturnType<PathStatuses["history"]> {
    const ends = [Infinity, ...this.turningPoints.toReversed().map((at) => at - 1)];
    const end = ends.find((until) => this.history(path, until).status === "code");
    return this.history(path, end);
  }

  /** The content that a path's signed edits start from. */
  async origin(path: string, atStart: () => Promise<Entry>): Promise<Entry> {
    const { status, was, since } = this.asLastCode(path);
    if (status !== "code" || !was) return atStart();
    if (was === "policy") return this.chain[since - 1]?.policy.files[path] ?? null;

    const shown = this.shown[since]?.get(path);
    if (shown !== undefined) return shown;
    const base = await this.acceptedAt(since);
    return base ? this.lookups.entryAt(base, path) : atStart();
  }

  /** The paths whose origin may not be what `start` has. */
  async turnedIntoCode(): Promise<string[]> {
    const paths: string[][] = [];
    for (const at of this.turningPoints) {
      const base = await this.acceptedAt(at);
      const edited = base ? pathsOf(await this.lookups.deltasSince(base)) : [];
      const listed = [
        ...Object.keys(this.chain[at - 1]?.policy.files ?? {}),
        ...(this.shown[at]?.keys() ?? []),
      ];
      const unlisted = this.releasesUnchecked(at)
        ? pathsOf(await this.lookups.deltasSince(undefined))
        : [];
      paths.push(
        [...edited, ...listed, ...unlisted].filter(
          (path) => this.history(path).since === at && this.isCode(path),
        ),
      );
    }
    return paths.flat();
  }

  /** A policy that only passes by is never compared with a tree, so a folder that it protects may hold more than it lists. */
  private releasesUnchecked(at: number): boolean {
    const protectedAt = (place: number) =>
      (this.chain[place] as PolicyChain[number]).policy.settings.protected;
    return at > 1 && protectedAt(at - 1).some((folder) => !protectedAt(at).includes(folder));
  }

  /** The commit at which a policy edit accepts what it starts to guard. It must be the target's: a squash loses any other. */
  private async acceptedAt(at: number): Promise<string | undefined> {
    const base = this.chain[at]?.grant?.base;
    const target = this.facts.past ? this.facts.head : this.facts.start;
    return base && target && (await this.lookups.isAncestor(base, target)) ? base : undefined;
  }
}

/** The agent chooses what a screen starts from, so a deletion counts only if it showed what the file really held. */
function hidesNothing({ deltas }: CoverageFacts, sound: readonly SignedManifest[]) {
  const atStart = new Map(deltas.map(({ path, old }) => [path, old]));
  const edits = sound.flatMap(({ grant }) => grant.manifest);
  return ({ path, old, new: entry }: Delta) => {
    if (entry !== null || !atStart.has(path)) return true;
    const real = new Set([atStart.get(path)]);
    for (const content of real)
      for (const edit of edits) if (edit.path === path && edit.old === content) real.add(edit.new);
    return real.has(old);
  };
}

function statusUnder(policy: Policy, path: string): Status {
  if (isRetired(policy)) return "free";
  if (isGuarded(policy.settings, path)) return "code";
  return isPolicyPath(policy.settings, path) ? "policy" : "free";
}
