// Judges each group of paths in one move of the target, and describes where it falls short.

import { isResult } from "../../workflow/approval.ts";
import type { Delta, Entry } from "../../workflow/manifest.ts";
import { missingOwners } from "../../workflow/signers/missing.ts";
import { isSame } from "./apply.ts";
import type { Audited } from "./checkpoints.ts";
import { auditGroup } from "./checkpoints.ts";
import { missingChecks } from "./demands.ts";
import type { Group, Rename, SignedEdit } from "./edits.ts";
import { namesOf } from "./edits.ts";
import type { Content, CoverageFacts, Lookups } from "./facts.ts";
import type { Landing, Setting } from "./landing-of-group.ts";
import { filesAt, judgeGroup } from "./landing-of-group.ts";
import { endOfExactChain } from "./order.ts";
import type { PathStatuses } from "./path-status.ts";
import type { PolicyChain } from "./policy-edits.ts";
import type { TargetHistory } from "./target-history.ts";
import { placeOf } from "./weigh.ts";

/** An uncovered path. */
export interface Gap {
  /** From the last covered content to the present. */
  delta: Delta;
  /** The edits of its group since the last covered state. */
  edits: readonly SignedEdit[];
  /** The keys of the approvals that a new signature must supersede. */
  conflicts: string[];
  /** The key of the last approval, where all of them applied and the content is still another. */
  mismatch?: string | undefined;
}

export class Groups {
  private readonly deltas: Map<string, Delta>;
  private readonly owed: Map<string, Entry>;
  private readonly setting: Setting;
  private readonly target: Landing["target"];

  constructor(
    private readonly facts: CoverageFacts,
    private readonly chain: PolicyChain,
    readonly statuses: PathStatuses,
    history: TargetHistory,
    private readonly lookups: Lookups,
  ) {
    this.deltas = new Map(facts.deltas.map((delta) => [delta.path, delta]));
    this.owed = new Map(facts.owed?.map(({ path, old }) => [path, old]));
    this.setting = {
      lookups,
      mayFollow: (edit, path) => this.mayFollow(edit, path),
      editsBetween: (base, commit) => history.editsBetween(base, commit),
    };
    if (facts.past) return;
    this.target = {
      gainedSinceSigning: (edit) => history.gainedSinceSigning(edit),
      landedAt: (path) => this.landedAt(path),
    };
  }

  async landedAt(path: string): Promise<Entry> {
    const delta = this.deltas.get(path);
    return delta ? delta.new : this.lookups.entryAt(this.facts.start, path);
  }

  /** `renames` are those that the target already has. */
  async gapsIn({ paths, edits }: Group, renames: readonly Rename[]): Promise<Gap[]> {
    const code = paths.filter((path) => this.statuses.isCode(path));
    if (code.length === 0) return [];
    const landed = await entriesOf(code, (path) => this.landedAt(path));
    const origin = await filesAt(paths, (path) => this.originOf(path), this.lookups, renames);
    const landing: Landing = { start: this.facts.start, origin, edits, landed };
    if (edits.length === 0) return gapsFromOrigin(landing, landed);
    if (isExactChain(landing)) return [];

    const { past } = this.facts;
    const outcome: Audited =
      past && edits.length > 1
        ? await auditGroup(
            landing,
            await entriesOf(paths, (path) => this.atStart(path)),
            this.setting,
          )
        : {
            ...(await judgeGroup({ ...landing, target: this.target }, this.setting)),
            origin,
            edits,
          };
    if (outcome.fits) return [];
    // What a screen can start from depends on the blobs that this clone happens to hold. Who is blamed must not.
    const gaps = (await this.gapsAfterEdits(outcome, landed)) ?? gapsFromOrigin(outcome, landed);
    const mismatch = outcome.files && outcome.edits.at(-1)?.signed.key;
    return gaps.map((gap) => ({ ...gap, mismatch }));
  }

  private async atStart(path: string): Promise<Entry> {
    const delta = this.deltas.get(path);
    return delta ? delta.old : this.lookups.entryAt(this.facts.start, path);
  }

  private originOf(path: string): Promise<Entry> {
    const owed = this.owed.get(path);
    return this.statuses.origin(path, async () => (owed === undefined ? this.atStart(path) : owed));
  }

  /** Where the edits all apply, what is left to sign is the step from their result. Undefined if that cannot be shown. */
  private async gapsAfterEdits(
    { files, origin, edits }: Audited,
    landed: Landing["landed"],
  ): Promise<Gap[] | undefined> {
    if (!files) return undefined;
    const related = [
      ...[...origin.contents.values()].map(({ entry }) => entry ?? null),
      ...landed.values(),
      ...edits.map(({ delta }) => delta.new),
    ];
    const gaps: Gap[] = [];
    for (const [path, entry] of landed) {
      const content = files.contents.get(path) as Content;
      if (await isSame(content, entry, this.lookups)) continue;
      const old =
        edits.length === 0 ? content.entry : await this.lookups.showable(path, content, related);
      if (old === undefined) return undefined;
      gaps.push({ delta: { path, old, new: entry }, edits, conflicts: [] });
    }
    return gaps;
  }

  /** The policy's rules about paths hold for both names. An audit leaves them to the target, as it does all demands. */
  private mayFollow({ signed, delta }: SignedEdit, path: string): boolean {
    if (signed.bot) return false;
    const { past, isTrail } = this.facts;
    if (past && !isTrail) return true;
    // Its signers may have been counted under any of these.
    const since = this.chain.slice(placeOf(signed.policy, this.chain));
    return since.every(({ policy: { settings } }) => {
      if (missingOwners(settings, [path], signed.people).length > 0) return false;
      if (past || !isResult(signed.grant)) return true;
      return missingChecks(signed.grant, settings, [{ ...delta, path }]).length === 0;
    });
  }
}

async function entriesOf(
  paths: readonly string[],
  entryOf: (path: string) => Promise<Entry>,
): Promise<Map<string, Entry>> {
  return new Map(
    await Promise.all(paths.map(async (path) => [path, await entryOf(path)] as const)),
  );
}

function isExactChain({ origin, edits, landed }: Landing): boolean {
  const [only, another] = origin.contents;
  if (!only || another || edits.some(({ signed }) => signed.grant.supersedes)) return false;
  const [path, { entry = null }] = only;
  return endOfExactChain(entry, edits) === landed.get(path);
}

/** The one repair that always works: sign each path from its last covered content, in place of the edits since. */
function gapsFromOrigin(
  { origin, edits }: Pick<Audited, "origin" | "edits">,
  landed: Landing["landed"],
): Gap[] {
  return [...landed].flatMap(([path, entry]) => {
    const old = origin.contents.get(path)?.entry ?? null;
    const keys = edits
      .filter((edit) => namesOf(edit).includes(path))
      .map(({ signed }) => signed.key);
    if (old === entry && keys.length === 0) return [];
    return [{ delta: { path, old, new: entry }, edits, conflicts: [...new Set(keys)] }];
  });
}
