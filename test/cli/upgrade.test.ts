import { rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { keyOf, signerLine } from "../support/people.ts";
import { numbered, plainRepo, repoAt, succeeded } from "../support/repo.ts";
import { exec, scratchFolder, writeFile } from "../support/world.ts";
import { installBuiltCopy, manifest } from "./installed-copy.ts";
import { conforming } from "./output-schema.ts";

const note = (name) => `.skill/notes/${name}.md`;
let folder;
let launcher;

beforeAll(() => {
  folder = scratchFolder();
  launcher = installBuiltCopy(folder);
});

/** Turns the copy into another release, whose kit has these notes. */
function release(version, notes) {
  rmSync(join(folder, ".skill/notes"), { recursive: true, force: true });
  for (const [name, text] of Object.entries(notes)) writeFile(join(folder, note(name)), text);
  writeFile(join(folder, "package.json"), JSON.stringify({ ...manifest, version }));
}

const run = (repo, ...args) =>
  exec(process.execPath, [launcher, ...args], { cwd: repo.top, env: repo.human.env });
const upgrade = (repo, ...args) =>
  conforming(
    "upgrade",
    JSON.parse(succeeded(run(repo, "upgrade", "--yes", "--json", ...args)).stdout),
  );
const actions = ({ files }) =>
  Object.fromEntries(files.map(({ path, action }) => [/(\w+)\.md/.exec(path)[1], action]));

function repoWith(notes, repo = plainRepo()) {
  release("1.9.0", notes);
  succeeded(run(repo, "init", "--key", keyOf("alice"), "--check", "true", "--yes"));
  return repo;
}

test("a current kit needs no signature, however it was edited", () => {
  const repo = repoAt("initialised");
  repo.write({ ".skill/SKILL.md": "Ours\n" });
  expect(repo.human.must("upgrade", "--yes").stdout).toContain("up to date");
  expect(repo.unlocks()).toBe(0);
});

test("the user's edits survive two upgrades, signed or not", () => {
  const text = numbered();
  const repo = repoWith({
    plain: text,
    edited: text,
    unsigned: text,
    deleted: text,
    dropped: text,
    loved: text,
  });
  repo.signPolicy({
    [note("edited")]: numbered({ 1: "ours" }),
    [note("deleted")]: null,
    [note("loved")]: "ours\n",
  });
  repo.write({ [note("unsigned")]: numbered({ 1: "draft" }) });
  const second = numbered({ 20: "second" });
  release("1.10.0", {
    plain: second,
    edited: second,
    unsigned: second,
    deleted: second,
    fresh: second,
  });

  const head = repo.head();
  const planned = upgrade(repo, "--dry-run");
  expect(actions(planned)).toEqual({
    plain: "updated",
    edited: "merged",
    unsigned: "merged",
    deleted: "kept",
    dropped: "removed",
    loved: "kept",
    fresh: "added",
  });
  expect(repo.head()).toBe(head);

  expect(upgrade(repo)).toMatchObject({
    from: "1.9.0",
    to: "1.10.0",
    in_force: true,
    files: planned.files,
  });
  expect(repo.list(".skill/notes")).toEqual([
    "edited.md",
    "fresh.md",
    "loved.md",
    "plain.md",
    "unsigned.md",
  ]);
  expect(repo.read(note("unsigned"))).toBe(numbered({ 1: "draft", 20: "second" }));
  expect(repo.git("status", "--porcelain")).toBe("");
  expect(upgrade(repo).files).toEqual([]);

  // A fresh clone has only what is committed, and the kit rewrites the line that it changed before.
  const clone = repo.clone();
  release("2.0.0", { edited: numbered({ 20: "third" }) });
  upgrade(clone);
  expect(clone.read(note("edited"))).toBe(numbered({ 1: "ours", 20: "third" }));
  expect(clone.agent.run("verify").exitCode).toBe(0);
});

test("a conflict changes nothing until a side is chosen", () => {
  const repo = repoWith({ a: "kit\n", b: "kit\n" });
  repo.signPolicy({ [note("a")]: "ours\n", [note("b")]: "ours\n" });
  release("2.0.0", { a: "new\n", b: "new\n" });
  const head = repo.head();

  const refused = run(repo, "upgrade", "--yes");
  expect(refused.exitCode).toBe(1);
  expect(refused.stderr).toContain(`git-skill upgrade --keep ${note("a")} --keep ${note("b")}`);
  expect(run(repo, "upgrade", "--keep", "README.md").exitCode).toBe(2);
  expect([repo.head(), repo.git("status", "--porcelain")]).toEqual([head, ""]);

  upgrade(repo, "--keep", note("a"), "--take", note("b"));
  expect([repo.read(note("a")), repo.read(note("b"))]).toEqual(["ours\n", "new\n"]);
  expect(upgrade(repo).files).toEqual([]);
});

test("a file that was the user's before init is not taken for the kit's", () => {
  const repo = plainRepo();
  repo.write({ [note("a")]: "ours\n" });
  repoWith({ a: "kit\n" }, repo);
  release("2.0.0", { a: "new\n" });
  expect(actions(upgrade(repo, "--dry-run"))).toEqual({ a: "conflict" });
});

test("an upgrade that needs another signer says whom", () => {
  const repo = repoWith({ a: "kit\n" });
  repo.signPolicy({ ".skill/allowed_signers": signerLine("alice") + signerLine("bob") });
  repo.setPolicy("gates:\n  policy: { required: 2 }\n");
  release("2.0.0", { a: "new\n" });
  expect(run(repo, "upgrade", "--yes").stdout).toContain(
    "still needs 1 signature from any signer but alice@example.com",
  );
});

test("nothing is written without a signature, and an older git-skill does not downgrade", () => {
  const repo = repoWith({ a: "kit\n" });
  release("2.0.0", { a: "new\n" });
  expect(run(repo, "upgrade").exitCode).toBe(1);
  release("1.8.0", { a: "old\n" });
  expect(run(repo, "upgrade", "--yes").stderr).toContain("The kit here is 1.9.0");
  expect(repo.read(note("a"))).toBe("kit\n");
});
