// Gets a checkout its dependencies: from the policy's `setup`, or else as a copy of the work tree's.
import { copyDependencies, copyInto } from "../../evidence/checkout/borrowed.ts";
import type { Checkout } from "../../evidence/checkout/checkout.ts";
import { linkedBack } from "../../evidence/checkout/points-back.ts";
import type { Result } from "../../evidence/run-check.ts";
import type { Repository } from "../../git/repository.ts";
import { writeObjects } from "../../git/storing/write-objects.ts";
import { editTree } from "../../git/trees.ts";
import { digestOf } from "../../workflow/digest.ts";
import type { EvidenceFile } from "../../workflow/evidence.ts";
import { listSome } from "../../workflow/finding.ts";
import type { Entry, Manifest } from "../../workflow/manifest.ts";
import { isManifest } from "../../workflow/proving/file-roles.ts";
import { looksBuilt } from "../../workflow/proving/installing.ts";
import { inputStamp, type Needs } from "./needs.ts";

/** How installers say that they have no network or, in an agent's sandbox, no cache to write to. */
const CUT_OFF =
  /ENOTFOUND|EAI_AGAIN|ECONN|ENETUNREACH|ETIMEDOUT|EROFS|getaddrinfo|(could not|couldn't|failed to) (resolve host|connect|lookup)|name resolution|no such host|network is unreachable|read-only file system|connection ?refused|offline|CONNECT tunnel/i;
const BUILT_CODE = "the code that it may build from";

export interface Installation {
  /** Of all that it was made from. */
  key: string;
  from?: EvidenceFile["dependencies"];
  /** It holds something made from this tree's code, so it serves no other tree. */
  isBuilt: boolean;
}

/** Why there are no dependencies to check with. */
export type Obstacle = { failedSetup: Result } | { unreadInputs: string };

export interface Installing {
  repo: Repository;
  checkout: Checkout;
  commit: string;
  /** The digest of that commit's tree. */
  tree: string;
  needs: Needs;
  setup: readonly string[];
  /** In a sandbox: the edits that nobody has approved. `setup` has the network, so it never sees them. */
  unread?: Manifest;
  runSetup(command: string): Promise<Result>;
}

/** A commit's tree with these edits undone, stored so that git can check it out. */
export async function treeWithout(repo: Repository, commit: string, edits: Manifest) {
  if (edits.length === 0) return commit;
  const undone = edits.map(({ path, old }): [string, Entry] => [path, old]);
  const tree = await editTree(repo.objects, commit, undone);
  await writeObjects(repo);
  return tree;
}

export class Installer {
  present: Installation | undefined;

  constructor(private readonly job: Installing) {
    this.present = job.checkout.readNote<Installation>("installation");
  }

  /** Makes the checkout this tree, with the commit's dependencies and the carried files. */
  async prepare(tree: string, keepOutput = false): Promise<Obstacle | undefined> {
    const { checkout, commit } = this.job;
    const isCurrent =
      this.present !== undefined && this.present.key === this.keyFor(this.present, tree);
    if (!isCurrent || !(await checkout.reset(tree, commit, keepOutput))) {
      const obstacle = await this.install(tree);
      if (obstacle) return obstacle;
    }
    await this.carry();
    return undefined;
  }

  private keyFor({ from, isBuilt }: Omit<Installation, "key">, tree: string): string {
    const { setup, needs, commit } = this.job;
    const code = tree === commit ? this.job.tree : tree;
    const copied = from === "setup" ? undefined : needs.installed;
    const inputs = setup.length > 0 ? [...needs.inputs] : undefined;
    return digestOf([setup, inputs, copied, isBuilt && code, process.version]);
  }

  private async install(tree: string): Promise<Obstacle | undefined> {
    const { repo, checkout, commit, setup, needs, unread = [] } = this.job;
    const unreadInputs = await this.unreadInputs();
    if (unreadInputs) return { unreadInputs };
    // A trial's tree has the commit's dependencies, but needs a build of its own.
    const source = needs.builds || this.present?.isBuilt ? tree : commit;
    this.note(undefined, source);
    checkout.forgetInstalled();
    if (setup.length === 0) return this.copy(tree);

    await checkout.reset(await treeWithout(repo, source, unread), commit);
    await this.carry();
    for (const command of setup) {
      const result = await this.job.runSetup(command);
      if (result.run.exit_code === 0) continue;
      const canCopy = CUT_OFF.test(result.output) && needs.folders.length > 0;
      return canCopy ? this.copy(tree) : { failedSetup: result };
    }
    const carried = needs.carried.map(({ path }) => path);
    const made = await checkout.keepInstalled(carried);
    const isBuilt = needs.builds || source !== commit || made.some(looksBuilt);
    if (isBuilt && unread.length > 0) return { unreadInputs: BUILT_CODE };
    this.note({ from: "setup", isBuilt }, source);
    if (isBuilt && source !== tree) return this.install(tree);
    await checkout.reset(tree, commit);
    return undefined;
  }

  private async copy(tree: string): Promise<undefined> {
    const { repo, checkout, commit, needs } = this.job;
    await checkout.reset(tree, commit);
    const folders = needs.folders.filter((path) => !linkedBack(repo.ownTop, [path]));
    for (const path of folders) await copyDependencies(checkout.folder, repo.ownTop, path);
    const copied = folders.length > 0 ? await checkout.keepInstalled([]) : [];
    this.note({ from: copied.length > 0 ? "copied" : undefined, isBuilt: false }, tree);
    return undefined;
  }

  private note(installation: Omit<Installation, "key"> | undefined, tree: string): void {
    const { checkout, setup } = this.job;
    this.present = installation && { ...installation, key: this.keyFor(installation, tree) };
    // An agent's sandbox stays without a network. Anyone else should get the real dependencies next time.
    const isStopgap =
      setup.length > 0 && installation?.from !== "setup" && checkout.role !== "agent";
    checkout.writeNote("installation", isStopgap ? undefined : this.present);
  }

  private async unreadInputs(): Promise<string | undefined> {
    const { repo, setup, unread = [], needs } = this.job;
    if (setup.length === 0 || unread.length === 0) return undefined;
    if (needs.builds) return BUILT_CODE;
    const altered: string[] = [];
    for (const { path, old } of unread) {
      if (!needs.inputs.has(path) && !isManifest(path)) continue;
      const before = await inputStamp(repo.objects, path, old);
      if (before !== (needs.inputs.get(path) ?? null)) altered.push(path);
    }
    return altered.length > 0 ? listSome(altered) : undefined;
  }

  private async carry(): Promise<void> {
    const { checkout, needs } = this.job;
    if (checkout.role === "sandbox") return;
    for (const { top, path } of needs.carried) await copyInto(checkout.folder, top, path);
  }
}
