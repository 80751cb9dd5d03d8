// The short cuts by which a command saves a git process, each held to what git would have done.
import { chmodSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { inflateSync } from "node:zlib";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { commitsTouching } from "../../lib/git/commits.ts";
import { readHistory } from "../../lib/git/history.ts";
import { Repository } from "../../lib/git/repository.ts";
import { draftFromDisk, treeFromDisk } from "../../lib/git/snapshots.ts";
import { inZlibFormat } from "../../lib/git/storing/loose.ts";
import { writeObjects } from "../../lib/git/storing/write-objects.ts";
import { plainRepo, repoAt, SPEC, succeeded } from "../support/repo.ts";
import { exec, writeFile } from "../support/world.ts";

const STATE = ".skill/changes/csv/state.json";

function advanced(prepare, env = {}) {
  const repo = repoAt("requirements_discovery");
  prepare(repo);
  repo.artifact("design-spec.json", SPEC);
  repo.agent.with(env).must("advance");
  return repo;
}

test("zlib reads the frame that we write", () => {
  const edges = [0, 1, 4000, 4001, 70_000].map((size) => Buffer.alloc(size, 0xff));
  const samples = fc.sample(fc.uint8Array({ maxLength: 3000, size: "max" }), { seed: 1 });
  for (const body of [...edges, ...samples.map((bytes) => Buffer.from(bytes))])
    expect(inflateSync(inZlibFormat(body)).equals(body)).toBe(true);
});

test.each([
  ["nothing special", () => {}],
  ["assume-unchanged", (repo) => repo.git("update-index", "--assume-unchanged", STATE)],
  ["skip-worktree", (repo) => repo.git("update-index", "--skip-worktree", STATE)],
  [
    "a filter",
    (repo) => {
      repo.write({ ".git/info/attributes": "state.json filter=shout\n" });
      repo.git("config", "filter.shout.clean", "tr a-z A-Z");
      repo.git("config", "filter.shout.required", "true");
    },
  ],
])("a record is on disk and in the index as it is committed, under %s", (_, prepare) => {
  const repo = advanced(prepare);
  expect(repo.read(STATE).trim()).toBe(repo.git("show", `HEAD:${STATE}`));
  expect(repo.git("rev-parse", `:${STATE}`)).toBe(repo.git("rev-parse", `HEAD:${STATE}`));
  expect(repo.git("ls-files", "-v", STATE)).toBe(`H ${STATE}`);
  // Without the file's size and times, git reset --keep would take it for edited.
  expect(repo.git("ls-files", "--debug", STATE)).toContain(`size: ${repo.read(STATE).length}\t`);
});

test.each([
  ["a plain name", { "user.name": "Zoë O'Neil" }, {}],
  ["a name that git trims", { "user.name": ' "Ann <x> Lee", ' }, {}],
  ["an author of its own", { "author.email": "ann@example.com" }, {}],
  ["a committer in the environment", {}, { GIT_COMMITTER_NAME: "Robot" }],
  ["a zone west of Greenwich", {}, { TZ: "America/St_Johns" }],
  ["a zone east of it", {}, { TZ: "Asia/Kathmandu" }],
])("our commit names whom git would, with %s", (_, settings, env) => {
  const configure = (repo) => {
    for (const setting of Object.entries(settings)) repo.git("config", ...setting);
  };
  const repo = advanced(configure, env);
  repo.human.with(env).git("commit", "--allow-empty", "-m", "By git");
  const format = ["--format=%an|%ae|%ad|%cn|%ce|%cd", "--date=format:%z"];
  const [byGit, ours] = repo.git("log", "-2", ...format).split("\n");
  expect(ours).toBe(byGit);
  expect(repo.git("log", "-1", "--format=%s")).toBe("By git");
});

test("the commits that touch a change's file are those that git lists, however many there are", async () => {
  const repo = repoAt("requirements_discovery");
  const spec = ".skill/changes/csv/design-spec.json";
  const opened = await Repository.open(repo.top);
  onTestFinished(() => opened.close());
  for (const path of [spec, "README.md", spec, "README.md", spec]) {
    repo.commit({ [path]: repo.head() }, "hooks-off");
    const byGit = repo.git("rev-list", "--remove-empty", "HEAD", "--", spec, STATE).split("\n");
    const touching = { whileThereIs: STATE };
    expect(await commitsTouching(opened, repo.head(), spec, touching)).toEqual(byGit);
  }
});

test("a command stores all that its commits hold, and no tree of a step on the way", () => {
  const repo = repoAt("review");
  repo.git("repack", "-adq");
  repo.human.must("approve", "--yes");
  expect(repo.git("fsck", "--full")).not.toContain("dangling tree");
});

test("in a shared repository, what a command stores is the group's, whatever the umask", () => {
  const repo = repoAt("requirements_discovery");
  repo.git("init", "-q", "--shared=group", "--template=");
  repo.artifact("design-spec.json", SPEC);
  succeeded(repo.agent.sh("umask 077 && git-skill advance"));
  const file = join(repo.top, ".git/objects", repo.head().replace(/^../, "$&/"));
  expect(statSync(file).mode & 0o770).toBe(0o440);
  expect(repo.human.git("fsck", "--full").exitCode).toBe(0);
});

test("another tool's reference-transaction hook hears of our commits, and may refuse them", () => {
  const repo = repoAt("requirements_discovery");
  repo.artifact("design-spec.json", SPEC);
  const before = repo.head();
  // A git that takes our hook from its config has no stub, and so no hook behind one.
  const behindStub = repo.exists(".git/hooks/reference-transaction")
    ? ["hooks.before-git-skill"]
    : [];
  for (const folder of [...behindStub, "hooks"]) {
    const hook = join(repo.top, ".git", folder, "reference-transaction");
    writeFile(hook, "#!/bin/sh\necho vetoed >&2; exit 1\n", 0o755);
    expect(repo.agent.run("advance").stderr).toContain("vetoed");
    rmSync(hook);
  }
  expect(repo.head()).toBe(before);
  repo.agent.must("advance");
});

test("merge bases and ranges are those that git gives, in any shape of history", async () => {
  const repo = plainRepo();
  // Most commits follow a recent one, and some merge any other.
  const shape = fc.record({ back: fc.nat(2), merged: fc.nat(200) });
  const stream = fc.sample(shape, { seed: 1, numRuns: 40 }).map(({ back, merged }, at) => {
    const parents = at === 0 ? [] : [Math.max(1, at - back)];
    const other = 1 + (merged % at);
    if (at > 0 && merged % 4 === 0 && !parents.includes(other)) parents.push(other);
    const links = parents.map((mark, index) => `${index ? "merge" : "from"} :${mark}\n`).join("");
    return `commit refs/shape/${at}\nmark :${at + 1}\ncommitter A <a@example.com> ${1e9 + at} +0000\ndata 0\n${links}\n`;
  });
  const { env } = repo.human;
  succeeded(
    exec("git", ["fast-import", "--quiet"], { cwd: repo.top, env, input: stream.join("") }),
  );
  const commits = repo.git("for-each-ref", "--format=%(objectname)", "refs/shape").split("\n");
  const opened = await Repository.open(repo.top);
  onTestFinished(() => opened.close());

  const asked = fc.uniqueArray(fc.constantFrom(...commits), { minLength: 2, maxLength: 3 });
  let answered = 0;
  for (const [head, ...others] of fc.sample(asked, { seed: 1, numRuns: 150 })) {
    const base = await opened.lineage.mergeBase(head, others);
    if (!base) continue;
    answered++;
    expect(base).toBe(repo.git("merge-base", "--all", head, ...others));
    const selection = [head, ...others.map((other) => `^${other}`)];
    const history = await readHistory(opened, selection);
    expect(history.map(({ id, parents }) => [id, ...parents].join(" ")).join("\n")).toBe(
      repo.git("rev-list", "--topo-order", "--reverse", "--parents", ...selection),
    );
  }
  expect(answered).toBeGreaterThan(40);
  expect(answered).toBeLessThan(150);
});

test("a file that was only read, and that git would filter, is not stored under git's id", async () => {
  const repo = plainRepo();
  repo.git("config", "core.autocrlf", "input");
  repo.write({ "notes.md": "One\r\n" });
  const opened = await Repository.open(repo.top);
  onTestFinished(() => opened.close());
  const oid = repo.git("hash-object", "notes.md");

  opened.objects.assume(oid, Buffer.from("One\r\n"));
  await writeObjects(opened);
  expect(repo.human.git("cat-file", "-e", oid).exitCode).toBe(1);

  opened.objects.add("blob", "One\n");
  await writeObjects(opened);
  expect(repo.human.git("cat-file", "blob", oid).stdout).toBe("One\n");
});

test.each([
  ["nothing", () => {}],
  ["an edit", (repo) => repo.write({ "README.md": "# Store\n" })],
  [
    "an edit that git filters",
    (repo) => repo.write({ "README.md": "$Id: 1 $\n", ".gitattributes": "* ident\n" }),
  ],
  [
    "new line endings",
    (repo) => repo.write({ "README.md": "# Shop\r\n", ".gitattributes": "* text=auto\n" }),
  ],
  ["a mode", (repo) => chmodSync(join(repo.top, "README.md"), 0o755)],
  ["a deletion and a new file", (repo) => repo.write({ "README.md": null, "new.md": "New\n" })],
])("the tree of the files on disk is the one that git makes, after %s", async (_, edit) => {
  const repo = plainRepo();
  edit(repo);
  const opened = await Repository.open(repo.top);
  onTestFinished(() => opened.close());
  const paths = ["README.md", "src/orders.js", "new.md"].filter(
    (path) => path !== "new.md" || repo.exists(path),
  );
  const drafted = await draftFromDisk(opened, repo.head(), paths);
  await writeObjects(opened);
  expect(repo.git("rev-parse", `${drafted}^{tree}`)).toBe(
    await treeFromDisk(opened, repo.head(), paths),
  );
});
