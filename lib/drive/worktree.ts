// Where an agent works. A worktree is kept for the next task, with its dependencies, and removed when the driver ends.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { errorMessage, Undecided } from "../errors.ts";
import { Checkout } from "../evidence/checkout/checkout.ts";
import { remove } from "../evidence/checkout/inventory.ts";
import { cloneFolders, placeFor } from "../evidence/checkout/places.ts";
import type { Launch } from "../evidence/run-check.ts";
import {
  addWorktree,
  forgetWorktrees,
  ignoredIn,
  type Linked,
  link,
  rewrite,
  snapshot,
} from "../git/checkout/linked.ts";
import type { Repository } from "../git/repository.ts";
import { writeObjects } from "../git/storing/write-objects.ts";
import { diffTrees, editTree } from "../git/trees.ts";
import { namesIn } from "../git/work-tree.ts";
import { driverMark } from "../git/worktrees.ts";
import type { Runner } from "../ops/prove/runner.ts";
import { asOnlyDriver, drivenChanges } from "../store/clone/drive-progress.ts";
import type { Refusal } from "../workflow/finding.ts";
import { type Entry, type Manifest, pathsOf } from "../workflow/manifest.ts";
import { CANNOT_GO_ON, type Tip } from "./branch.ts";
import type { Drive } from "./context.ts";
import { failureOf, inCheckout, needsYes, roleOf } from "./prove.ts";
import { type HandIn, saveWork } from "./saved-work.ts";

/** Tools leave these wherever they run, whether or not the project ignores them. */
const CACHE = /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|node_modules)\//;
const NOTE = "occupant";

/** What a worktree is being used for. It is noted beside the worktree, for a driver that comes after a kill. */
interface Occupant extends Linked {
  task: string;
  base: string;
  /** The base with whatever was installed and git does not ignore. */
  furnished: string;
  handIn?: HandIn;
}

export const entriesOf = (edits: Manifest) =>
  edits.map(({ path, new: entry }): [string, Entry] => [path, entry]);

export class Worktree {
  /** How a command runs there. */
  launch: Launch | undefined;
  private readonly checkout: Checkout;
  private gitDir: string | undefined;
  private occupant: Occupant | undefined;

  constructor(
    private readonly drive: Drive,
    readonly slot: number,
  ) {
    const [{ repo }, role] = [drive, roleOf(drive)];
    const place = placeFor(repo, role, `${driverMark(drive.id)}work-${slot}`);
    this.checkout = new Checkout(repo, place, role);
  }

  get folder(): string {
    return this.checkout.folder;
  }

  get isGone(): boolean {
    return !this.checkout.exists();
  }

  /** Makes it this commit, with `setup` run. */
  async open(task: string, tip: Tip): Promise<Refusal | undefined> {
    const { drive, folder, checkout } = this;
    this.vacate();
    this.gitDir ??= await drive.branch.inTurn(() => addWorktree(drive.repo, folder));
    const linked: Linked = { folder, gitDir: this.gitDir, index: join(checkout.place, "index") };
    return inCheckout(drive, `work-${this.slot}`, tip, async (runner) => {
      const obstacle = await furnish(runner);
      if (obstacle) return obstacle;
      this.launch = runner.launch(false);
      await link(drive.repo, linked, tip.commit);
      const hasExtras = runner.dependencies || runner.job.settings.carry.length > 0;
      // An agent that rewrites .gitignore must not thereby commit a carried secret.
      if (hasExtras) linked.withheld = await ignoredIn(drive.repo, linked);
      const furnished = hasExtras ? await snapshot(drive.repo, linked) : tip.commit;
      this.occupant = { ...linked, task, base: tip.commit, furnished };
      checkout.writeNote(NOTE, this.occupant);
      return undefined;
    });
  }

  /** What has been written there since it was opened, committed or not. */
  edits(): Promise<Manifest> {
    return editsIn(this.drive.repo, this.occupant as Occupant);
  }

  /** Leaves these edits there, and no others. */
  async keepOnly(edits: Manifest): Promise<void> {
    const { repo } = this.drive;
    const occupant = this.occupant as Occupant;
    const tree = await editTree(repo.objects, occupant.furnished, entriesOf(edits));
    await writeObjects(repo);
    await rewrite(repo, occupant, tree);
  }

  /** Notes that what is there is an agent's finished work or, without a hand-in, that it no longer is. */
  note(handIn: HandIn | undefined): void {
    const occupant = this.occupant as Occupant;
    if (occupant.handIn === handIn) return;
    occupant.handIn = handIn;
    this.checkout.writeNote(NOTE, occupant);
  }

  /** For work that is not finished: the next run goes on from it. */
  async save(): Promise<void> {
    if (this.occupant) await salvage(this.drive.repo, this.drive.id, this.occupant);
    this.vacate();
  }

  vacate(): void {
    this.occupant = undefined;
    this.checkout.writeNote(NOTE, undefined);
  }
}

async function furnish(runner: Runner): Promise<Refusal | undefined> {
  const ran = await runner.furnish();
  if (ran.needsYes) return needsYes(ran.needsYes);
  if (ran.findings.length === 0) return undefined;
  const findings = ran.findings.map((one) => ({
    ...one,
    next: { ...one.next, actor: "human" as const },
  }));
  return { refused: CANNOT_GO_ON, findings, note: failureOf(ran).output };
}

async function editsIn(repo: Repository, occupant: Occupant): Promise<Manifest> {
  const { objects } = repo;
  const { base, furnished } = occupant;
  const installed = new Set(pathsOf(await diffTrees(objects, base, furnished)));
  const tree = await snapshot(repo, occupant).catch((cause) => {
    const what = `Cannot read an agent's work in ${occupant.folder}. Mend or delete the file there, and drive again.`;
    throw new Undecided(`${what}\n${errorMessage(cause)}`, { cause });
  });
  const edits = await diffTrees(objects, furnished, tree);
  return edits.filter(({ path, old }) => !installed.has(path) && (old || !CACHE.test(path)));
}

async function salvage(repo: Repository, id: string, occupant: Occupant): Promise<void> {
  if (!existsSync(occupant.folder) || !existsSync(occupant.gitDir)) return;
  const edits = await editsIn(repo, occupant);
  if (edits.length === 0) return;
  const tree = await editTree(repo.objects, occupant.base, entriesOf(edits));
  await saveWork(repo, id, occupant.task, { ...occupant, tree });
}

function placesOf(repo: Repository): string[] {
  const folders = cloneFolders(repo).filter(existsSync);
  return folders.flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
}

/** A change that was abandoned after its driver was killed is never driven again. */
export async function clearAfterDeadDrivers(repo: Repository): Promise<void> {
  const places = placesOf(repo);
  for (const id of drivenChanges(repo))
    if (places.some((place) => place.includes(driverMark(id))))
      await asOnlyDriver(repo, id, () => clearWorktrees(repo, id));
}

/** Saves what is unfinished in a change's worktrees, then removes them and its checkouts. */
export async function clearWorktrees(repo: Repository, id: string): Promise<void> {
  const isOurs = (path: string) => path.includes(driverMark(id));
  for (const place of placesOf(repo).filter(isOurs)) {
    const checkout = new Checkout(repo, place, "driver");
    const occupant = checkout.readNote<Occupant>(NOTE);
    if (occupant) await salvage(repo, id, occupant);
    // Half removed, the folder would read as work that deletes files.
    checkout.writeNote(NOTE, undefined);
    remove(place);
  }
  forgetWorktrees(repo, isOurs);
}
