import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ARCHIVE, CHANGES, KIT } from "../workflow/paths.ts";
import { CatFile } from "./cat-file.ts";
import { readLayout } from "./layout.ts";
import { isObjectId, Lines } from "./lineage/lines.ts";
import { Objects } from "./objects.ts";
import { Recent } from "./recent.ts";
import { type Finished, type RunOptions, runGit } from "./run.ts";

/** In the private checkout of a pushed branch: the work tree of the person who reads it. */
export const CHECKOUT_OF_SETTING = "skill.checkoutof";

const PROMISOR = /^(remote\..*\.promisor|extensions\.partialclone)$/;

/** Asked for by name while the settings are read. Each would otherwise wait for the one before it. */
const USUALLY_READ = ["HEAD", "HEAD:", `HEAD:${KIT}`, `HEAD:${CHANGES}`, `HEAD:${ARCHIVE}`];
const MOST_BYTES_AHEAD = 1 << 16;
const MOST_MERGE_BASES = 100;

export class Repository {
  /** Whether git fetches objects as they are needed. */
  readonly isPartial: boolean;
  readonly lineage: Lines;
  private readonly mergeBases = new Recent<Promise<string | undefined>>(MOST_MERGE_BASES);

  private constructor(
    /** The top of the work tree, or the git directory of a bare repository. */
    readonly top: string,
    /** This worktree's own git directory. */
    readonly gitDir: string,
    readonly commonDir: string,
    readonly objects: Objects,
    /** The few settings that we read, with keys as git prints them. */
    readonly config: Map<string, string>,
  ) {
    this.isPartial = [...config.keys()].some((key) => PROMISOR.test(key));
    this.lineage = new Lines(objects);
  }

  static async open(cwd: string, listedSettings?: string): Promise<Repository> {
    const layout = readLayout(cwd, listedSettings);
    const catFile = new CatFile({ cwd });
    const ahead = USUALLY_READ.map((name) =>
      catFile.read(name, MOST_BYTES_AHEAD).catch(() => undefined),
    );
    try {
      const { top, gitDir, commonDir, format, config } = await layout;
      const repo = new Repository(top, gitDir, commonDir, new Objects(catFile, format), config);
      repo.objects.expect(await Promise.all(ahead));
      if (repo.isPartial) catFile.advice = "This is a partial clone: check that git fetch works.";
      return repo;
    } catch (error) {
      catFile.close();
      throw error;
    }
  }

  /** The work tree that has the user's dependencies and ignored files. A private checkout has none. */
  get ownTop(): string {
    return this.config.get(CHECKOUT_OF_SETTING) ?? this.top;
  }

  run(args: string[], options: Omit<RunOptions, "cwd"> = {}): Promise<Finished> {
    return runGit(args, { cwd: this.top, ...options });
  }

  /** What a command prints, less the last newline. */
  async output(args: string[], options?: Omit<RunOptions, "cwd">): Promise<string> {
    return (await this.run(args, options)).stdout.toString().replace(/\n$/, "");
  }

  async lines(args: string[], options?: Omit<RunOptions, "cwd">): Promise<string[]> {
    return (await this.output(args, options)).split("\n").filter(Boolean);
  }

  /** The checked-out branch's short name; undefined on a detached HEAD. */
  async branch(): Promise<string | undefined> {
    const name = /^ref: refs\/heads\/(.*)/.exec(
      readFileSync(join(this.gitDir, "HEAD"), "utf8"),
    )?.[1];
    // Reftable repositories keep this placeholder in the file.
    if (name !== ".invalid") return name;
    return (
      (await this.output(["symbolic-ref", "-q", "HEAD"], { accept: [1] })).slice(
        "refs/heads/".length,
      ) || undefined
    );
  }

  /** The best common ancestor of `commit` and any of `others`. */
  async mergeBase(commit: string, ...others: string[]): Promise<string | undefined> {
    if (others.includes(commit)) return commit;
    const ask = async () =>
      (await this.output(["merge-base", commit, ...others], { accept: [1] })) || undefined;
    const commits = [commit, ...others];
    // A name may move, and a shallow clone may be deepened.
    if (!commits.every(isObjectId) || this.shallowCommits().size > 0) return ask();
    const find = async () => (await this.lineage.mergeBase(commit, others)) ?? ask();
    return this.mergeBases.get(commits.join(" "), find);
  }

  async isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return (
      (await this.objects.commitId(ancestor)) !== undefined &&
      (await this.mergeBase(commit, ancestor)) === ancestor
    );
  }

  /** The commits whose parents a shallow clone lacks. */
  shallowCommits(): Set<string> {
    const file = join(this.commonDir, "shallow");
    return new Set(existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : []);
  }

  /** The git operation that has stopped midway in this worktree, if any. */
  async operationInProgress(): Promise<string | undefined> {
    const has = (name: string) => existsSync(join(this.gitDir, name));
    if (has("rebase-apply/applying")) return "am";
    if (has("rebase-merge") || has("rebase-apply")) return "rebase";
    if (has("MERGE_HEAD")) return "merge";
    return has("sequencer") || (await this.objects.read("CHERRY_PICK_HEAD", 0))
      ? "cherry-pick"
      : undefined;
  }

  close(): void {
    this.objects.close();
  }
}
