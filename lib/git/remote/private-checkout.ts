// A repository of its own for one pushed branch. It shares the clone's objects, and has its own refs and index.
// Only .skill/ is written to disk, and no hook, filter or monitor is in force, so git runs nothing of the branch's.

import { mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { writeAtomically } from "../../disk/atomic.ts";
import { withSlashes } from "../../system/paths.ts";
import { ARCHIVE, KIT } from "../../workflow/paths.ts";
import { BRANCHES } from "../refs.ts";
import { CHECKOUT_OF_SETTING, type Repository } from "../repository.ts";
import { statOf } from "../work-tree.ts";
import { trackingRef } from "./transfer.ts";

/** What a checkout was last made from. Commits on top of `tip` are decisions that wait to be pushed. */
export interface Pushed {
  branch: string;
  tip: string;
  target: string;
  targetTip: string;
  /** The tips of the other guarded branches, by name. The work may be for one of them. */
  guarded: Record<string, string>;
}

const inGitDir = (folder: string, name: string) => join(folder, ".git", name);
const write = (folder: string, name: string, text: string) =>
  writeAtomically(inGitDir(folder, name), text, { disposable: true });
const NOTE = "pushed.json";

/** Undefined while it is new, or its last move did not end. */
export function readPushed(folder: string): Pushed | undefined {
  try {
    return JSON.parse(readFileSync(inGitDir(folder, NOTE), "utf8"));
  } catch {
    return undefined;
  }
}

/** Makes the git directory, or brings its settings up to date. `ownTop` is the person's work tree. */
export async function prepareCheckout(clone: Repository, folder: string, ownTop: string) {
  const gitDir = join(folder, ".git");
  const shared = (name: string) => relative(gitDir, join(clone.commonDir, name));
  mkdirSync(join(gitDir, "refs"), { recursive: true });
  write(folder, "config", formatConfig(await settingsFor(clone, shared("config"), ownTop)));
  write(folder, "info/sparse-checkout", `/${KIT}/\n!/${ARCHIVE}/\n`);
  // This file overrules every .gitattributes.
  write(folder, "info/attributes", "* -filter -text -ident !working-tree-encoding !diff !merge\n");
  // Windows lets anyone make a junction, and few a link. Other systems ignore the word.
  if (!statOf(join(gitDir, "objects")))
    symlinkSync(shared("objects"), join(gitDir, "objects"), "junction");
  if (!statOf(join(gitDir, "HEAD"))) write(folder, "HEAD", `ref: ${BRANCHES}none\n`);
}

type Setting = [key: string, value: string];

/** The clone's own settings come first, for who the person is and how they sign. Later ones overrule them. */
async function settingsFor(clone: Repository, own: string, ownTop: string): Promise<Setting[]> {
  const hooks = await clone.lines(
    ["config", "--name-only", "--get-regexp", "^hook\\..*\\.event$"],
    {
      accept: [1],
    },
  );
  // These may come from a file that is included for the clone's folder alone.
  const personal = [...clone.config].filter(([key]) => /^(user|commit|gpg|skill)\./.test(key));
  return [
    ["include.path", own],
    ...personal.map(([key, value]): Setting => [key, anchored(clone.top, key, value)]),
    ...hooks.map((key): Setting => [key.replace(/event$/, "enabled"), "false"]),
    ...Object.entries({
      [CHECKOUT_OF_SETTING]: ownTop,
      "skill.manual": "false",
      "skill.notify": "",
      "core.repositoryformatversion": "1",
      "core.bare": "false",
      "core.hooksPath": "/dev/null",
      "core.fsmonitor": "false",
      "core.symlinks": "false",
      "core.sparseCheckout": "true",
      "core.sparseCheckoutCone": "false",
      "submodule.recurse": "false",
      "extensions.objectformat": clone.objects.format,
      // A git gc in here would take the clone's objects for garbage.
      "extensions.preciousObjects": "true",
      "gc.auto": "0",
      "maintenance.auto": "false",
    }),
  ];
}

/** A relative path to a key or a signing program must not come to mean a file of the branch's. */
function anchored(top: string, key: string, value: string): string {
  const isProgram = key.endsWith(".program") && withSlashes(value).includes("/");
  const isKeyFile = key === "user.signingkey" && statOf(resolve(top, value)) !== undefined;
  const isPath = key === "skill.key" ? !value.includes(":") : isProgram || isKeyFile;
  return isPath && !isAbsolute(value) && !value.startsWith("~") ? resolve(top, value) : value;
}

function formatConfig(settings: Setting[]): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const lines = settings.map(([key, value]) => {
    const [section, ...rest] = key.split(".");
    const name = rest.pop();
    const heading = rest.length > 0 ? `${section} ${quoted(rest.join("."))}` : section;
    return `[${heading}] ${name} = ${quoted(value)}\n`;
  });
  return lines.join("");
}

/** Puts it at a pushed commit, whatever it held. Call it under the checkout's lock. */
export async function moveCheckout(checkout: Repository, pushed: Pushed): Promise<void> {
  const { top: folder } = checkout;
  const { branch, tip, target, targetTip, guarded } = pushed;
  for (const name of [NOTE, "index.lock"]) rmSync(inGitDir(folder, name), { force: true });
  await checkout.run(["read-tree", "--reset", "-u", tip]);
  // The remote-tracking ref also tells our commands that this commit is published.
  const tracked = Object.entries({ ...guarded, [branch]: tip, [target]: targetTip });
  const refs = new Map(tracked.map(([name, commit]) => [trackingRef("origin", name), commit]));
  refs.set(BRANCHES + branch, tip);
  write(folder, "packed-refs", [...refs].map(([ref, commit]) => `${commit} ${ref}\n`).join(""));
  rmSync(inGitDir(folder, BRANCHES), { recursive: true, force: true });
  write(folder, "HEAD", `ref: ${BRANCHES}${branch}\n`);
  writeAtomically(inGitDir(folder, NOTE), JSON.stringify(pushed));
}

/** The note goes first, so that half a checkout is never taken for a whole one. */
export function removeCheckout(folder: string): void {
  rmSync(inGitDir(folder, NOTE), { force: true });
  rmSync(folder, { recursive: true, force: true });
}
