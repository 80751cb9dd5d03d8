// Where clean checkouts lie. Never in the work tree or under .git: Node would climb from there to its node_modules.

import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { Undecided } from "../../errors.ts";
import type { Repository } from "../../git/repository.ts";
import { namesIn, statOf } from "../../git/work-tree.ts";
import { isInside } from "../../system/paths.ts";
import { hashHex } from "../../workflow/digest.ts";
import { remove } from "./inventory.ts";

/** Each level of trust has a checkout of its own, so none runs what another left behind. */
export type Role = "agent" | "sandbox" | "signer" | "verifier" | "driver";

/** A file that names the git directory whose checkout this is. */
const OWNER = "owner";

const nameOf = (path: string) => hashHex("sha256", path).slice(0, 12);
const temporary = (base = tmpdir()) => join(base, `git-skill-checks-${process.getuid?.() ?? 0}`);
const cached = () =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "git-skill", "checks");

/** An agent's sandbox can write to the temporary folder, which is why the signer's checkouts are elsewhere. */
function basesFor(role: Role, repo: Repository): string[] {
  const bases = [...(role === "agent" ? [] : [cached()]), temporary(), temporary("/tmp")];
  return bases.filter((base) => !isInside(base, repo.top));
}

/** The folders that may hold the checkouts of this clone's worktrees. */
export function cloneFolders(repo: Repository): string[] {
  const bases = new Set(basesFor("signer", repo));
  return [...bases].map((base) => join(base, nameOf(repo.commonDir)));
}

/** The folder for one worktree and role, made if need be. Each `slot` is one more, for work in parallel. */
export function placeFor(repo: Repository, role: Role, slot?: string): string {
  const name = [role, nameOf(repo.gitDir), slot].filter(Boolean).join("-");
  const bases = basesFor(role, repo);
  for (const base of bases) {
    const place = join(base, nameOf(repo.commonDir), name);
    const isNew = !existsSync(place);
    if (!makePrivately(base, place)) continue;
    // The system empties the temporary folder, but nothing else empties the cache.
    if (isNew && base === cached()) {
      writeFileSync(join(place, OWNER), repo.gitDir);
      removeOrphans(base);
    }
    return realpathSync.native(place);
  }
  throw new Undecided(
    `Cannot make a clean checkout in ${bases.join(" or ")}. Set TMPDIR to a folder of your own, outside the work tree.`,
  );
}

/** The checkouts of clones and worktrees that have been deleted. */
function removeOrphans(base: string): void {
  const inside = (folder: string) =>
    statOf(folder)?.isDirectory() ? namesIn(folder).map((name) => join(folder, name)) : [];
  for (const place of inside(base).flatMap(inside)) {
    const owner = statOf(join(place, OWNER)) && readFileSync(join(place, OWNER), "utf8");
    if (owner && !existsSync(owner)) remove(place);
  }
}

/** In a shared temporary folder, somebody else may have taken the name first. */
function makePrivately(base: string, place: string): boolean {
  try {
    mkdirSync(base, { recursive: true, mode: 0o700 });
    const { uid } = lstatSync(base);
    if (uid !== (process.getuid?.() ?? uid)) return false;
    mkdirSync(place, { recursive: true });
    return true;
  } catch {
    return false;
  }
}
