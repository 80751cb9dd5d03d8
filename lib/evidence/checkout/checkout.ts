// A clean checkout that is kept between runs. It holds a tree, what was installed for it, and nothing else.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { CatFile } from "../../git/cat-file.ts";
import { addRepository, type Mirror, writeAnew } from "../../git/checkout/control.ts";
import {
  editedPaths,
  fetchBlobs,
  forgetMirrored,
  mirrorTree,
  presentStrays,
  setsAttributes,
  submodulesIn,
} from "../../git/checkout/mirror.ts";
import { Objects } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { isBehindLink, namesIn, statOf } from "../../git/work-tree.ts";
import { hashHex } from "../../workflow/digest.ts";
import { isUnder } from "../../workflow/paths.ts";
import { exceptCompiledCrates } from "./cargo.ts";
import {
  type Clock,
  filesIn,
  type Inventory,
  makeFolder,
  remove,
  sweep,
  takeInventory,
} from "./inventory.ts";
import type { Role } from "./places.ts";

interface Installed {
  files: Inventory;
  home: Inventory;
}

const NOTHING: Installed = { files: new Map(), home: new Map() };

export class Checkout {
  readonly folder: string;
  /** Stands in for the home folder in a sandbox, and keeps what `setup` downloads there. */
  readonly home: string;
  /** The git directories that it borrows objects from. */
  readonly sources = new Set<string>();
  /** The submodules that this clone does not have. They stay empty. */
  readonly absent = new Set<string>();
  private readonly mirror: Mirror;
  private readonly clock: Clock;
  private installed: Installed | undefined;

  constructor(
    private readonly repo: Repository,
    readonly place: string,
    readonly role: Role,
  ) {
    this.folder = join(place, "tree");
    this.home = join(place, "home");
    this.clock = role === "agent" ? "mtimeMs" : "ctimeMs";
    const { commonDir: source, objects } = repo;
    const control = join(place, "git");
    this.mirror = { folder: this.folder, control, source, objects };
  }

  exists(): boolean {
    return existsSync(this.folder);
  }

  readNote<T>(name: string): T | undefined {
    try {
      return JSON.parse(readFileSync(join(this.place, `${name}.json`), "utf8"));
    } catch {
      // It was never written, or not to its end.
      return undefined;
    }
  }

  writeNote(name: string, value: unknown): void {
    const file = join(this.place, `${name}.json`);
    if (value === undefined) remove(file);
    else writeAnew(file, JSON.stringify(value));
  }

  /**
   * Makes the folder this tree, with HEAD at `commit`. Returns whether the dependencies are as they were installed.
   * `keepOutput` spares untracked files, for going on where passing checks of the same tree left off.
   */
  async reset(tree: string, commit: string, keepOutput = false): Promise<boolean> {
    if (!this.exists()) remove(this.mirror.control);
    makeFolder(this.place, "tree");
    const strays = await mirrorTree(this.mirror, tree).catch(async () => {
      await fetchBlobs(this.repo, tree);
      for (const path of [this.folder, this.mirror.control]) remove(path);
      makeFolder(this.place, "tree");
      return mirrorTree(this.mirror, tree);
    });
    const isIntact = keepOutput || this.sweepAway(strays);
    await undoAttributes(this.mirror, tree, strays);
    await this.finish(this.mirror, commit, "");
    return isIntact;
  }

  private sweepAway(strays: readonly string[]): boolean {
    const { files, home } = this.readInstalled();
    if (this.role === "sandbox") {
      makeFolder(this.place, "home");
      sweep(this.home, namesIn(this.home), home, this.clock);
    }
    // Only the agent keeps any of a build: for anyone else, one change could plant what the next is judged by.
    const unwanted = strays.flatMap((path) =>
      this.role === "agent" && !files.has(path) ? exceptCompiledCrates(this.folder, path) : path,
    );
    return sweep(this.folder, unwanted, files, this.clock);
  }

  /** The next reset removes the dependencies too. */
  forgetInstalled(): void {
    this.installed = NOTHING;
    this.writeNote("installed", undefined);
  }

  /** What is untracked now stays through every reset. Returns its files. */
  async keepInstalled(except: readonly string[]): Promise<string[]> {
    const paths = await presentStrays(this.mirror);
    const inHome = existsSync(this.home) ? namesIn(this.home) : [];
    const files = takeInventory(this.folder, paths, this.clock);
    for (const path of files.keys())
      if (except.some((one) => isUnder(path, one))) files.delete(path);
    const home = takeInventory(this.home, inHome, this.clock);
    this.installed = { files, home };
    this.writeNote("installed", { files: [...files], home: [...home] });
    return filesIn(files);
  }

  /** The untracked paths that were not installed. */
  async output(): Promise<string[]> {
    const { files } = this.readInstalled();
    return (await presentStrays(this.mirror)).filter((path) => !files.has(path));
  }

  editedFiles(): Promise<string[]> {
    const edited = editedPaths(this.mirror);
    // The next use would have to, and now git is busy anyway.
    remove(join(this.folder, ".git"));
    return edited;
  }

  private readInstalled(): Installed {
    if (!this.installed) {
      const note = this.readNote<Record<keyof Installed, [string, string][]>>("installed");
      this.installed = { files: new Map(note?.files), home: new Map(note?.home) };
    }
    return this.installed;
  }

  /** Adds a repository for tests that call git, and the submodules at the commits that the tree names. */
  private async finish(mirror: Mirror, commit: string, prefix: string): Promise<void> {
    this.sources.add(mirror.source);
    remove(join(mirror.folder, ".git"));
    addRepository(mirror, commit);
    if (!existsSync(join(mirror.folder, ".gitmodules"))) return;

    for (const submodule of await submodulesIn(mirror)) {
      const path = prefix + submodule.path;
      if (await this.addSubmodule(path, submodule.commit)) continue;
      this.absent.add(path);
      remove(join(this.folder, path));
      makeFolder(this.folder, path);
    }
  }

  /** Returns whether this clone has it. */
  private async addSubmodule(path: string, commit: string): Promise<boolean> {
    makeFolder(this.folder, path);
    const source = submoduleDirectory(this.repo, path);
    if (!source) return false;
    const folder = join(this.folder, path);
    const control = join(this.mirror.control, "modules", hashHex("sha256", path));
    const catFile = new CatFile({ cwd: this.folder, env: { GIT_DIR: source } });
    const objects = new Objects(catFile, this.repo.objects.format);
    const inner = { folder, control, source, objects };
    try {
      // That commit may not have been fetched.
      const strays = await mirrorTree(inner, commit).catch(() => undefined);
      if (!strays) return false;
      for (const stray of strays) remove(join(folder, stray));
      await undoAttributes(inner, commit, strays);
      await this.finish(inner, commit, `${path}/`);
      return true;
    } finally {
      objects.close();
    }
  }
}

/** Attributes that a check left behind were still there when git wrote the tree's files. */
async function undoAttributes(mirror: Mirror, tree: string, strays: readonly string[]) {
  const isGone = (path: string) => !statOf(join(mirror.folder, path));
  if (!strays.filter(setsAttributes).some(isGone)) return;
  forgetMirrored(mirror);
  await mirrorTree(mirror, tree);
}

/** This worktree, then the main one: a new worktree has neither submodules nor ignored files. */
export function workTreesOf({ ownTop: top, gitDir, commonDir }: Repository): string[] {
  const main = dirname(commonDir);
  return gitDir !== commonDir && join(main, ".git") === commonDir ? [top, main] : [top];
}

function submoduleDirectory(repo: Repository, path: string): string | undefined {
  for (const top of workTreesOf(repo)) {
    const marker = join(top, path, ".git");
    const stats = isBehindLink(top, `${path}/.git`) ? undefined : statOf(marker);
    if (stats?.isDirectory()) return marker;
    const named = stats?.isFile() && /^gitdir: (.+)/.exec(readFileSync(marker, "utf8"))?.[1];
    if (named) return resolve(top, path, named);
  }
  return undefined;
}
