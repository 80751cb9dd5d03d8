// Most questions about ancestry concern a few commits in a row. Reading those is quicker than starting git.
import type { GitObject } from "../cat-file.ts";
import type { Objects } from "../objects.ts";
import { Recent } from "../recent.ts";

const COMMITS_AT_ONCE = 12;
const LONGEST_LINE = 100;
const MOST_KNOWN = 1000;
const MOST_COMMIT_BYTES = 1 << 14;

export const isObjectId = (name: string) => /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(name);

/** A commit's line is the commit and its first parents, newest first. Each answer is undefined where the lines do not give it. */
export class Lines {
  private readonly parents = new Recent<string[]>(MOST_KNOWN);

  constructor(private readonly objects: Objects) {}

  /** Undefined for a merge, and for the first commit. */
  async soleParentOf(commit: string): Promise<string | undefined> {
    const parents = this.parents.peek(commit) ?? this.note(await this.objects.read(commit));
    return parents?.length === 1 ? parents[0] : undefined;
  }

  /** The commits that `head` has and `others` lack, newest first, and the one before them. None is a merge. */
  async stretch(head: string, others: readonly string[]) {
    const start = await this.mergeBase(head, others);
    if (!start) return undefined;
    const line = this.knownLine(head);
    const commits = line.slice(0, line.indexOf(start));
    return this.isStraight(commits) ? { start, commits } : undefined;
  }

  /** The best common ancestor of `commit` and any of `others`. */
  async mergeBase(commit: string, others: readonly string[]): Promise<string | undefined> {
    const forks = await Promise.all(others.map((other) => this.fork(commit, other)));
    if (forks.includes(undefined)) return undefined;
    return this.knownLine(commit).find((one) => forks.includes(one));
  }

  private async fork(one: string, other: string): Promise<string | undefined> {
    const ours = await this.lineTowards(one, other);
    if (ours.includes(other)) return other;
    const theirs = await this.lineTowards(other, one);
    if (theirs.includes(one)) return one;
    const fork = ours.find((commit) => theirs.includes(commit));
    if (!fork) return undefined;
    // A merge since then may have brought in commits of the other side.
    const sides = [ours, theirs].map((line) => line.slice(0, line.indexOf(fork)));
    return this.isStraight(sides.flat()) ? fork : undefined;
  }

  private isStraight(commits: readonly string[]): boolean {
    return commits.every((commit) => this.parents.peek(commit)?.length === 1);
  }

  private async lineTowards(commit: string, goal: string): Promise<string[]> {
    const known = this.knownLine(commit);
    if (known.includes(goal) || known.length > COMMITS_AT_ONCE) return known;
    const hasEnded = this.parents.peek(known.at(-1) as string) !== undefined;
    if (hasEnded) return known;
    // Asked for by name, they all come in one round trip.
    const names = Array.from({ length: COMMITS_AT_ONCE }, (_, back) => `${commit}~${back}`);
    const unread = names.slice(known.length - 1);
    const read = await Promise.all(
      unread.map((name) => this.objects.read(name, MOST_COMMIT_BYTES)),
    );
    for (const object of read) this.note(object);
    return this.knownLine(commit);
  }

  private knownLine(commit: string): string[] {
    const line: string[] = [];
    let next: string | undefined = commit;
    for (; next && line.length < LONGEST_LINE; next = this.parents.peek(next)?.[0]) line.push(next);
    return line;
  }

  private note(object: GitObject | undefined): string[] | undefined {
    if (object?.type !== "commit") return undefined;
    const header = /^tree \w+\n((?:parent [0-9a-f]+\n)*)author /.exec(
      object.body.toString("latin1"),
    );
    const parents = header?.[1]
      ?.split("\n")
      .slice(0, -1)
      .map((line) => line.slice("parent ".length));
    return parents && this.parents.get(object.oid, () => parents);
  }
}
