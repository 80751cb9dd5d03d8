import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { plainRepo, repoAt, succeeded, TASK } from "../support/repo.ts";
import { scratchFolder, writeFile } from "../support/world.ts";
import {
  changeIn,
  changeThatRuns,
  changeUnder,
  noted,
  repoUnder,
  signedProof,
  vouchForAll,
} from "./support.ts";

const tails = (checked) => checked.runs.map(({ output_tail }) => output_tail.trim());

test("a check sees the commit, whatever lies in the work tree or was left by an earlier run", () => {
  const litter = "mkdir -p dist; touch dist/old src/conftest.py .git/planted";
  const repo = changeUnder(
    {
      checks: [
        `ls -A . src .git | grep -cE 'dist|conftest|planted|notes|secret'; cat src/a.js; ${litter}`,
        "pwd",
      ],
    },
    { "src/a.js": "1\n", ".gitignore": "secret\ndist\n" },
  );
  repo.write({ "notes.txt": "idea\n", secret: "x", "src/a.js": "unsaved\n" });
  const [seen, place] = tails(repo.agent.json("check"));
  expect([seen, place.startsWith(repo.top)]).toEqual(["0\n1", false]);
  expect(place.startsWith(process.env.TEST_SCRATCH)).toBe(true);
  expect(repo.agent.must("check").stdout).toContain(
    "Not committed, and so not checked: src/a.js, notes.txt",
  );

  succeeded(repo.agent.git("commit", "-qam", "More"));
  expect(tails(repo.agent.json("check"))).toEqual(["0\nunsaved", place]);
  repo.human.must("approve", "--yes");
  expect(repo.read("notes.txt")).toBe("idea\n");

  const usage = () => repo.human.json("doctor").diagnoses.find(({ area }) => area === "checks");
  expect(usage().detail).toMatch(/[1-9]\d* kB|MB/);
  repo.human.must("uninstall");
  expect([existsSync(place), repo.exists(".git/skill/logs")]).toEqual([false, false]);
});

test("a missing ignored file is named, and carry brings it", () => {
  const settings = { checks: ["cat .env.test"] };
  const repo = changeUnder(settings, { ".gitignore": ".env.test\n" });
  repo.write({ ".env.test": "A=1\n" });
  expect(repo.agent.run("check").stderr).toMatch(/without \.env\.test.*setup or carry/s);

  const inCi = repo.agent.json("verify", "--draft", "--rerun", "--setup", "echo B=2 >.env.test");
  expect(tails(inCi)).toEqual(["B=2"]);

  repo.signPolicy({
    ".skill/policy.yaml": { schema_version: 1, ...settings, carry: [".env.test"] },
  });
  expect(tails(repo.agent.json("check"))).toEqual(["A=1"]);
  expect(repo.human.must("approve", "--yes").stdout).toMatch(/would be given\n.*\.env\.test/);
  expect(signedProof(repo)).toMatchObject({ by: "signer" });
  expect(signedProof(repo).flaky).toBeUndefined();
});

test("setup runs again only when its inputs change, or a check has damaged what it installed", () => {
  const repo = changeUnder(
    {
      setup: [
        'echo >>"$HOME/runs"; mkdir -p node_modules/a; cp package-lock.json node_modules/a/index.js',
        "pip install -r deps/dev.txt",
      ],
      checks: ["cat node_modules/a/*; sh src/a.js"],
    },
    {
      "package-lock.json": "one\n",
      "deps/dev.txt": "-r base.txt\n",
      "src/a.js": "echo stale >node_modules/a/left.js",
    },
  );
  writeFile(join(repo.home, "bin/pip"), "#!/bin/sh\n", 0o755);
  const after = (files) => {
    repo.commit(files);
    return [tails(repo.agent.json("check"))[0], noted(repo).length];
  };
  expect(repo.agent.json("check").passed).toBe(true);
  expect(after({ "src/a.js": "echo poison >node_modules/a/index.js" })).toEqual(["one", 1]);
  expect(after({ "src/a.js": ":" })).toEqual(["one", 2]);
  expect(after({ "package-lock.json": "two\n" })).toEqual(["two", 3]);
  expect(after({ "deps/base.txt": "a==2\n" })).toEqual(["two", 4]);
});

test("what a setup makes from the code serves no other tree, wherever it is put", () => {
  const repo = changeUnder(
    { setup: ["npm ci"], checks: ["cat node_modules/.client/a.js; sh test/a.sh"] },
    { "src/a.js": "1\n", "test/a.sh": "grep -q 1 node_modules/.client/a.js" },
  );
  // As a dependency's own install script would.
  const generate = "mkdir -p node_modules/.client; cp src/a.js node_modules/.client || :";
  writeFile(join(repo.home, "bin/npm"), `#!/bin/sh\n${generate}\n`, 0o755);
  const first = repo.agent.json("check");
  expect([tails(first), first.observations]).toMatchObject([["1"], [{ id: "tells-apart" }]]);
  repo.commit({ "src/a.js": "2\n" });
  expect(tails(repo.agent.json("check"))).toEqual(["2"]);
});

test("of Cargo's build folder, only the compiled dependencies stay", () => {
  const [theirs, ours] = ["0123456789abcdef", "fedcba9876543210"];
  const kept = [
    `debug/.fingerprint/serde-json-${theirs}/a`,
    `debug/deps/libserde_json-${theirs}.rlib`,
  ];
  const stale = [
    `debug/.fingerprint/shop-${ours}/a`,
    `debug/build/shop-${ours}/out/a.rs`,
    "debug/shop",
    "debug/deps/a",
    "tmp/a",
    "CACHEDIR.TAG",
  ];
  const repo = changeThatRuns("pwd", {
    "Cargo.toml": "",
    "Cargo.lock":
      '[[package]]\nname = "shop"\n[[package]]\nname = "serde-json"\nsource = "registry"\n',
  });
  const folder = join(tails(repo.agent.json("check"))[0], "target");
  for (const file of [...kept, ...stale]) writeFile(join(folder, file), "");
  repo.commit({ "src/a.js": "2\n" });
  repo.agent.must("check");
  expect([...kept, ...stale].filter((file) => existsSync(join(folder, file)))).toEqual(kept);
});

test("with no network the work tree's dependencies are copied, and lead to the checkout's own packages", () => {
  const repo = changeUnder(
    {
      setup: ["cat src/error; false"],
      checks: ["cat node_modules/@shop/core/a.js; node_modules/.bin/tool"],
    },
    {
      "packages/core/a.js": "committed\n",
      "src/error": "the lockfile is wrong",
      ".gitignore": "node_modules\n",
    },
  );
  writeFile(
    join(repo.top, "node_modules/.bin/tool"),
    `#!/bin/sh\ncat '${repo.top}/packages/core/a.js'\n`,
    0o755,
  );
  mkdirSync(join(repo.top, "node_modules/@shop"));
  symlinkSync("../../packages/core", join(repo.top, "node_modules/@shop/core"));
  expect(repo.agent.run("check").stderr).toContain(
    'The setup command "cat src/error; false" failed',
  );

  repo.commit({ "src/error": "getaddrinfo EAI_AGAIN" });
  repo.write({ "packages/core/a.js": "unsaved\n" });
  expect(tails(repo.agent.json("check"))).toEqual(["committed\ncommitted"]);
  expect(repo.human.must("approve", "--yes").stdout).toContain("with the agent's dependencies");
  expect(signedProof(repo).dependencies).toBe("copied");
});

test("a Python environment that points back is never copied: its check runs in place, on a clean tree", () => {
  const repo = changeUnder({ checks: ["pwd"] }, { "pyproject.toml": "", ".gitignore": ".venv\n" });
  const elsewhere = scratchFolder();
  writeFile(join(elsewhere, "lib/python3.12/site-packages/_shop.pth"), `${repo.top}/src\n`);
  expect(tails(repo.agent.with({ VIRTUAL_ENV: elsewhere }).json("check"))).toEqual([repo.top]);

  const begun = repo.head();
  repo.commit({ ".venv/pyvenv.cfg": "", "src/a.py": "" });
  repo.write({ "notes.txt": "" });
  expect(repo.agent.run("check").stderr).toMatch(/\.venv points back.*notes\.txt/);
  repo.write({ "notes.txt": null });
  repo.agent.must("check");

  // Other code is checked out while the person is asked.
  const switching = join(repo.home, "switching");
  writeFile(switching, `#!/bin/sh\ngit -C '${repo.top}' switch -q --detach ${begun}\n`, 0o755);
  const { output } = repo.human.with({ SSH_ASKPASS: switching }).run("approve", "--yes");
  expect(output).toMatch(/no longer has the code.*Read it again/s);
  expect(output).not.toContain("$ pwd");
  repo.git("switch", "-q", "main");
  expect(repo.human.must("approve", "--yes").stdout).toContain("pwd (in the work tree");
});

test("tests that call git find the history, the tags and the submodules, and cannot harm the clone", () => {
  const library = plainRepo();
  const repo = repoUnder({
    checks: [
      "git status --short; git describe --tags --abbrev=0; cat lib/README.md; git tag -d v1 >/dev/null",
    ],
  });
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.top, "lib");
  vouchForAll(repo);
  repo.git("tag", "v1");
  changeIn(repo).write({ "lib/README.md": "unsaved\n" });
  expect(tails(repo.agent.json("check"))).toEqual(["v1\n# Shop"]);
  expect(repo.git("tag")).toBe("v1");
  repo.human.must("approve", "--yes");
});

test.skipIf(spawnSync("git", ["lfs", "version"]).status !== 0)(
  "large files have their content",
  () => {
    const repo = repoUnder({ checks: ["grep -x large data.bin"] });
    repo.git("lfs", "install", "--local", "--skip-repo");
    changeIn(repo, { ".gitattributes": "*.bin filter=lfs -text\n", "data.bin": "large\n" });
    expect(repo.git("show", "HEAD:data.bin")).toContain("git-lfs");
    repo.agent.must("check");
    repo.human.must("approve", "--yes");
  },
);

test("two worktrees check at once, for an agent that has no home to write in", async () => {
  const meeting = scratchFolder();
  const repo = repoUnder({
    checks: [
      `touch ${meeting}/$(cat src/a.js); until test -f ${meeting}/1 -a -f ${meeting}/2; do sleep 0.05; done`,
    ],
  });
  const both = [changeIn(repo.worktree("side"), { "src/a.js": "2\n" }), changeIn(repo)];
  // Nobody can make a folder under a file, not even root.
  for (const { home } of both) writeFile(join(home, ".cache"), "");
  const running = both.map(({ agent }) => agent.background("check"));
  expect(await Promise.all(running.map(({ exited }) => exited))).toEqual([0, 0]);
  repo.agent.must("verify", "--draft", "--rerun");
});

test("tasks share a run, and one sees another's output only when both are asked for", () => {
  const repo = repoAt("implementation_plan_generating");
  const counted = (name, then) => `echo ${name} >>"$HOME/runs"; ${then}`;
  const commands = {
    lint: counted("lint", "true"),
    alike: counted("lint", "true"),
    build: counted("build", "touch built"),
    suite: counted("suite", "test -f built"),
  };
  const tasks = Object.entries(commands).map(([id, run]) => ({ ...TASK, id, verification: [run] }));
  repo.artifact("plan.json", { schema_version: 1, tasks });
  repo.agent.must("advance");
  repo.commit({ "src/export.js": "1\n" });
  const ran = (...task) => {
    repo.agent.sh('rm -f "$HOME/runs"');
    return [repo.agent.json("check", ...task).passed, ...noted(repo)];
  };
  expect([ran("lint"), ran("alike"), ran("build")]).toEqual([
    [true, "lint"],
    [true],
    [true, "build"],
  ]);
  expect(ran("suite")).toEqual([false, "suite"]);
  expect(ran()).toEqual([true, "build", "suite"]);
  expect(ran()).toEqual([true]);

  repo.commit({ "src/export.js": "2\n" });
  expect([ran("lint"), ran("build"), ran()]).toEqual([
    [true, "lint"],
    [true, "build"],
    [true, "suite"],
  ]);
});

test("a link among the dependencies brings nothing private into a checkout", () => {
  const repo = changeThatRuns("find . -name private", {
    ".gitignore": "node_modules\nlink\n",
    "go.mod": "",
    "vendor/kept": "",
  });
  writeFile(join(repo.home, "keys/private"), "");
  for (const link of ["node_modules", "vendor/link"])
    symlinkSync(join(repo.home, "keys"), join(repo.top, link));
  expect(tails(repo.agent.json("check"))).toEqual([""]);
});

test("a deleted clone's checkout is removed when another is made", () => {
  const cache = { XDG_CACHE_HOME: scratchFolder() };
  const [gone, kept] = [changeThatRuns("pwd"), repoAt("initialised")];
  const [place] = tails(gone.agent.with(cache).json("verify", "--draft", "--rerun"));
  expect(existsSync(place)).toBe(true);
  gone.write({ ".git": null });
  kept.agent.with(cache).must("verify", "--rerun");
  expect(existsSync(place)).toBe(false);
});

test("a signer who lacks a check's program is told to install it", () => {
  const repo = changeThatRuns("node_modules/tool", { ".gitignore": "node_modules\n" });
  const install = () => writeFile(join(repo.top, "node_modules/tool"), "#!/bin/sh\n", 0o755);
  install();
  repo.agent.must("check");
  repo.write({ node_modules: null });
  expect(repo.human.run("approve", "--yes").stderr).toContain("Install the project's dependencies");
  install();
  repo.human.must("approve", "--yes");
});
