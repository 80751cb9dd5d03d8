import type { Objects } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import type { Tree } from "../../git/tree-format.ts";
import { folderAt, folderId } from "../../git/trees.ts";
import type { Change, Signed } from "../../workflow/change.ts";
import { isChange } from "../../workflow/change.ts";
import { archiveFolder, CHANGES, isUnder, KIT, openFolder } from "../../workflow/paths.ts";
import { resolveTrust, type Trust } from "../../workflow/policy-chain.ts";
import { readChange } from "./change.ts";
import type { Memo } from "./memo.ts";
import { readPolicyRecords } from "./policy.ts";
import { readSigned } from "./record.ts";
import type { Source } from "./source.ts";

/** What one commit or tree holds under `.skill/`. */
export interface View {
  treeish: string | undefined;
  kit: string | undefined;
  /** Absent where the pinned root is not. */
  trust: Trust | undefined;
  changes: Tree;
}

/** The one reader of facts for both judges and every command. */
export class Reader implements Source {
  readonly objects: Objects;

  constructor(
    readonly repo: Repository,
    readonly memo: Memo,
    /** The digest of the root's receipt. Without it, each tree's own root is believed. */
    readonly pin: string | undefined,
  ) {
    this.objects = repo.objects;
  }

  withPin(pin: string | undefined): Reader {
    return new Reader(this.repo, this.memo, pin);
  }

  /** `knownKit` saves a look-up when the id of the `.skill` tree is at hand. */
  async view(treeish: string | undefined, knownKit?: string | null): Promise<View> {
    const kit =
      knownKit === undefined ? await folderAt(this.objects, treeish, KIT) : (knownKit ?? undefined);
    const inside = await this.memo.inMemory(`kit-${kit}-${this.pin}`, async () => {
      const [changes, records] = await Promise.all([
        folderAt(this.objects, kit, "changes").then((oid) => this.objects.tree(oid)),
        folderAt(this.objects, kit, "archive/policy"),
      ]);
      const resolve = async () => resolveTrust(await readPolicyRecords(this, records), this.pin);
      return {
        changes,
        trust: records ? await this.memo.get(`trust-${records}-${this.pin}`, resolve) : undefined,
      };
    });
    return { treeish, kit, ...inside };
  }

  folderTree({ kit }: View, folder: string): Promise<string | undefined> {
    return folderAt(this.objects, kit, folder.slice(KIT.length + 1));
  }

  async hasArchived(view: View, id: string): Promise<boolean> {
    return (await this.folderTree(view, archiveFolder(id))) !== undefined;
  }

  /** Whether this is an open folder of a change that has ended in this view, as a revert can bring back. */
  async isLeftover(view: View, { id, folder }: Signed): Promise<boolean> {
    return isUnder(folder, CHANGES) && this.hasArchived(view, id);
  }

  /** The change in this folder, open or archived. */
  async record(view: View, folder: string, trust: Trust): Promise<Signed | Change | undefined> {
    const tree = await this.folderTree(view, folder);
    return tree && view.treeish
      ? readChange(this, view.treeish, folder, tree, trust.current)
      : undefined;
  }

  /** The journal and approvals in a folder. They can be read even where the change's workflow is lost. */
  async journal(view: View, folder: string): Promise<Signed | undefined> {
    const tree = await this.folderTree(view, folder);
    return tree ? readSigned(this, folder, tree) : undefined;
  }

  async openJournals(view: View): Promise<Signed[]> {
    const names = [...view.changes.keys()];
    const journals = await Promise.all(names.map((name) => this.journal(view, openFolder(name))));
    return journals.filter((journal) => journal !== undefined);
  }

  /** The open changes that can be read. */
  async openChanges(view: View, trust: Trust): Promise<Change[]> {
    return (await this.openRecords(view, trust)).filter(isChange);
  }

  openRecords({ treeish, changes }: View, trust: Trust): Promise<(Signed | Change)[]> {
    return Promise.all(
      [...changes].flatMap(([name, entry]) => {
        const tree = folderId(entry);
        return tree && treeish
          ? [readChange(this, treeish, openFolder(name), tree, trust.current)]
          : [];
      }),
    );
  }
}
