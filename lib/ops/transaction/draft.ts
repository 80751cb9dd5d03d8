import { announceSaved, type SavedWork } from "../../disk/saved.ts";
import { type Revision, readRevision } from "../../git/history.ts";
import { diffTrees, editTree, fileAt } from "../../git/trees.ts";
import { formatCommit, withParent } from "../../git/write.ts";
import type { Update } from "../../store/clone/make-room.ts";
import { publish } from "../../store/clone/publish.ts";
import { othersWatchRefs } from "../../store/install/hooks.ts";
import type { Reader, View } from "../../store/read/reader.ts";
import type { Finding } from "../../workflow/finding.ts";
import { type Entry, plainFile } from "../../workflow/manifest.ts";
import { markedAsBookkeeping } from "./bookkeeping.ts";
import { signedIfAsked, signOffBy, signsCommits, withTrailer } from "./conventions.ts";
import { judgeLocalCommits } from "./judge-commits.ts";
import { noteOwners } from "./note-owners.ts";
import { oldVerifierFindings } from "./old-verifier.ts";
import { identityOf } from "./session.ts";

/** Commits being built in memory on top of HEAD. Nothing shows until `publish`, which judges them and moves the branch once. */
export class Draft {
  tip: string | undefined;
  /** The tree so far; the tip itself until something is edited. */
  tree: string | undefined;
  /** Hears of uncommitted work that was in the way. */
  onSaved: (saved: SavedWork) => void = announceSaved;
  /** Stands in for the policy's `sign_off`, in a draft that edits the policy. */
  signsOff: boolean | undefined;
  /** False for what the old verifier in CI can read, or need not. */
  heedsVerifier = true;
  private readonly revisions: Revision[] = [];
  /** Under commit.gpgsign: the commits that wait for their signature. Many are absorbed, or never published. */
  private readonly unsigned = new Set<string>();
  /** What lies on disk, where that is not what HEAD has. `undefined` is unknown content, which is saved and overwritten. */
  private readonly onDisk = new Map<string, Entry | undefined>();
  private readonly staged = new Set<string>();
  private readonly spared = new Set<string>();

  constructor(
    public reader: Reader,
    readonly head: string | undefined,
  ) {
    this.tip = head;
    this.tree = head;
  }

  view(): Promise<View> {
    return this.reader.view(this.tree);
  }

  async put(edits: [string, Entry][]): Promise<void> {
    if (edits.length > 0) this.tree = await editTree(this.reader.objects, this.tree, edits);
  }

  write(files: Record<string, string | Buffer>): Promise<void> {
    return this.put(
      Object.entries(files).map(([path, content]) => [
        path,
        plainFile(this.reader.objects.add("blob", content)),
      ]),
    );
  }

  /** Takes content that is already in the work tree. */
  putFromDisk(edits: [string, Entry][]): Promise<void> {
    for (const [path, entry] of edits) this.onDisk.set(path, entry);
    return this.put(edits);
  }

  /** Takes content that is already staged. Unstaged edits on top of it stay as they are. */
  putFromIndex(edits: [string, Entry][]): Promise<void> {
    for (const [path] of edits) this.staged.add(path);
    return this.put(edits);
  }

  /** Resets these paths on disk and in the index when it is published, even where the commits leave them alone. What they held is saved. */
  discardEdits(paths: Iterable<string>): void {
    for (const path of paths) this.onDisk.set(path, undefined);
  }

  /** Leaves these files on disk as they are, whatever the commits do with them. */
  spare(paths: Iterable<string>): void {
    for (const path of paths) this.spared.add(path);
  }

  async hasEdits(): Promise<boolean> {
    return (await diffTrees(this.reader.objects, this.tip, this.tree)).length > 0;
  }

  /** Does nothing when nothing has changed. `bookkeepingOf` is the id of the change whose next command may absorb it. */
  async commit(text: string, bookkeepingOf?: string): Promise<void> {
    if (!this.tree || this.tree === this.tip) return;
    const parents = this.tip ? [this.tip] : [];
    const [revision, identity] = await Promise.all([
      readRevision(this.reader.repo, this.tree, parents),
      identityOf(this.reader),
    ]);
    const [deltas = []] = revision.diffs;
    if (deltas.length > 0) {
      const marked = bookkeepingOf ? markedAsBookkeeping(text, bookkeepingOf, deltas) : text;
      const message = await this.withSignOff(marked);
      this.tip = this.reader.objects.add(
        "commit",
        formatCommit(this.tree, this.tip, identity, message),
      );
      this.revisions.push({ ...revision, id: this.tip });
      if (signsCommits(this.reader)) this.unsigned.add(this.tip);
    }
    this.tree = this.tip;
  }

  /** The message, with a Signed-off-by line if the policy asks for one. */
  async withSignOff(message: string): Promise<string> {
    const { reader, head } = this;
    const isAsked = this.signsOff ?? (await reader.view(head)).trust?.current.settings.sign_off;
    return isAsked ? withTrailer(message, signOffBy(await identityOf(reader))) : message;
  }

  /** Signs the commits so far, if git is set to. That gives them new ids. */
  async sign(): Promise<void> {
    const { objects } = this.reader;
    for (const [at, revision] of this.revisions.entries()) {
      if (!this.unsigned.has(revision.id)) continue;
      const parent = this.revisions[at - 1]?.id;
      const { body } = await objects.require(revision.id);
      const moved = parent ? objects.add("commit", withParent(body, parent)) : revision.id;
      const id = await signedIfAsked(this.reader, moved);
      this.revisions[at] = { ...revision, id, parents: parent ? [parent] : revision.parents };
      if (this.tip === revision.id) this.tip = id;
      if (this.tree === revision.id) this.tree = id;
    }
    this.unsigned.clear();
  }

  /** The id that a commit will have once it is published, for a record to name. */
  async finalId(commit: string): Promise<string> {
    const at = this.revisions.findIndex(({ id }) => id === commit);
    if (at >= 0) await this.sign();
    return this.revisions[at]?.id ?? commit;
  }

  /** Whether the tip was made in this draft, so that nobody else can have it. */
  get isTipNew(): boolean {
    return this.revisions.length > 0;
  }

  /** Takes the tip back to its parent and keeps the tree, as `git reset --soft` does. */
  uncommit(parent: string): void {
    this.revisions.pop();
    this.tip = parent;
  }

  /** Continues from a commit that git made of the present tree. */
  async adopt(commit: string): Promise<void> {
    this.revisions.push(await readRevision(this.reader.repo, commit, this.tip ? [this.tip] : []));
    this.tip = commit;
    this.tree = commit;
  }

  async judge(): Promise<Finding[]> {
    const { findings } = await judgeLocalCommits(this.reader, this.revisions);
    return findings.map(({ commit: _, ...finding }) => finding);
  }

  /** Returns the judge's findings or what is in the way, and changes nothing if there are any. Call it under the lock. */
  async publish(reason: string): Promise<Finding[]> {
    const unreadable = this.heedsVerifier ? await oldVerifierFindings(this.reader, this.head) : [];
    if (unreadable.length > 0) return unreadable;
    const findings = await this.judge();
    if (findings.length === 0) await this.sign();
    const { reader, head, tip } = this;
    if (!tip || findings.length > 0) return findings;

    const update = await this.updateTo(tip);
    if (tip === head && update.files.length === 0) return [];
    await noteOwners(reader, head, tip);
    const skipsHooks = !othersWatchRefs(reader.repo);
    const publication = { from: head, to: tip, reason, skipsHooks, ...update };
    return publish(reader.repo, publication, this.onSaved);
  }

  /** What brings the index and the files into line with a commit. */
  private async updateTo(tip: string): Promise<Update> {
    const { objects } = this.reader;
    const changed = await diffTrees(objects, this.head, tip);
    const files = changed.filter(({ path }) => !this.staged.has(path) && !this.onDisk.has(path));
    const index = files.map(({ path, new: entry }): [string, Entry] => [path, entry]);
    for (const [path, present] of this.onDisk) {
      const entry = await fileAt(objects, tip, path);
      index.push([path, entry]);
      if (entry === present) continue;
      files.push({ path, old: present ?? (await fileAt(objects, this.head, path)), new: entry });
    }
    return { index, files: files.filter(({ path }) => !this.spared.has(path)) };
  }
}

const OUR_PREFIX = "chore(skill): ";

export const isOurSubject = (line: string) => line.startsWith(OUR_PREFIX);

/** The text may be a user's, so it is kept to one plain line. */
export function subject(text: string): string {
  const line = text.replace(/[\p{Cc}\p{Cf}\s]+/gu, " ").trim();
  return OUR_PREFIX + line.slice(0, 200).trimEnd();
}
