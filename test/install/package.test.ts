import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { manifest } from "../cli/installed-copy.ts";
import { expectGuarded, expectRefused } from "../hooks/support.ts";
import { keyOf } from "../support/people.ts";
import { cloneOf, plainRepo, Repo, succeeded } from "../support/repo.ts";
import { exec, privateEnv, scratchFolder } from "../support/world.ts";
import { npm, sourceRepository, tarball } from "./support.ts";

function installGlobally(source, prefix = join(scratchFolder(), "my tools")) {
  npm(scratchFolder(), "install", "--global", "--prefix", prefix, source);
  return join(prefix, "bin/git-skill");
}

/** Makes `git-skill` on the repository's PATH the installed command, or nothing. */
function useCommand(repo, command) {
  rmSync(join(repo.home, "bin/git-skill"));
  if (command) symlinkSync(command, join(repo.home, "bin/git-skill"));
  return repo;
}

test("package.json has nothing that breaks a global install from git", () => {
  const forbidden = ["build", "prepare", "prepack", "preinstall", "install", "postinstall"];
  expect(Object.keys(manifest.scripts).filter((name) => forbidden.includes(name))).toEqual([]);
  expect(manifest.workspaces).toBeUndefined();
});

test("the tarball has the kit and the shims, and no tests or build output", () => {
  const files = exec("tar", ["-tzf", tarball()], {}).stdout.split("\n");
  const needed = [".skill/SKILL.md", ".skill/.gitattributes", "githooks/stub.sh", "LICENSE"];
  expect(files).toEqual(expect.arrayContaining(needed.map((path) => `package/${path}`)));
  expect(files.filter((path) => /^package\/(test|dist|node_modules)\//.test(path))).toEqual([]);
});

test("a checkout works straight after npm ci, and stays clean", () => {
  const checkout = cloneOf(sourceRepository(), "alice", { init: false });
  npm(checkout.top, "ci");
  expect(succeeded(checkout.agent.sh("node bin/git-skill.js --version")).stdout).toContain(
    manifest.version,
  );
  expect(succeeded(checkout.agent.sh("npm run demo")).output).toContain("Verified");
  expect(checkout.git("status", "--porcelain")).toBe("");
});

describe.each([
  ["the tarball", tarball],
  ["a git URL", () => `git+${pathToFileURL(sourceRepository())}`],
])("installed from %s", (_, source) => {
  function expectWorking(repo, command, installedAt) {
    succeeded(repo.human.sh(`${command} init --key ${keyOf("alice")} --check true --yes`));
    expect(repo.read(".git/skill/hooks/pre-commit")).toContain(installedAt);
    expectGuarded(repo);
    succeeded(repo.agent.sh(`${command} doctor && ${command} verify && ${command} demo`));
  }

  test("globally", () => {
    expectWorking(
      useCommand(plainRepo(), installGlobally(source())),
      "git skill",
      "my tools/lib/node_modules",
    );
  });

  test("as a dev dependency", () => {
    const repo = useCommand(plainRepo(), undefined);
    repo.write({ "package.json": { name: "shop", private: true }, ".gitignore": "node_modules\n" });
    npm(repo.top, "install", "--save-dev", source());
    repo.commit();
    expectWorking(repo, "npx --offline git-skill", join(repo.top, "node_modules"));
  });
});

test("an ordinary user can run it from a folder that they cannot write to", () => {
  // The scratch folder is private to whoever runs the tests.
  const open = mkdtempSync(join(tmpdir(), "git-skill-open-"));
  onTestFinished(() => {
    exec("chmod", ["-R", "u+w", open], {});
    rmSync(open, { recursive: true });
  });
  chmodSync(open, 0o755);
  const [prefix, home] = ["prefix", "home"].map((name) => join(open, name));
  const bin = dirname(installGlobally(tarball(), prefix));
  cpSync(process.execPath, join(bin, "node"), { dereference: true });
  mkdirSync(home);
  const env = { ...privateEnv(home), TMPDIR: home, PATH: [bin, process.env.PATH].join(delimiter) };
  succeeded(exec("chmod", ["-R", "a+rX,a-w", prefix], {}));
  const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (nobody.uid) succeeded(exec("chown", ["-hR", "65534:65534", home], {}));
  const sh = (script) => exec("sh", ["-ec", script], { cwd: home, env, ...nobody });

  expect(sh(`touch ${prefix}/lib/node_modules/git-skill/x`).exitCode).toBe(1);
  succeeded(
    sh("git init -q shop; cd shop; git-skill init --allow-unattended-key --check true --yes"),
  );
  expectRefused(sh("cd shop; echo 1 >a.js; git add a.js; git commit -m Stray"));
  expect(succeeded(sh("git-skill demo")).output).toContain("Verified");
  expect(existsSync(join(prefix, "lib/node_modules/git-skill/dist"))).toBe(false);
  const bundles = readdirSync(join(home, ".cache/git-skill")).filter((name) => name !== "checks");
  expect(bundles).toHaveLength(1);
});

test("the installed package takes a feature of the package ms through all nine stages", () => {
  const command = installGlobally(tarball());
  const repo = useCommand(new Repo(scratchFolder()), command);
  const [downloads, name] = [scratchFolder(), "fortnights"];
  const archive = join(downloads, npm(downloads, "pack", "ms@2.1.3"));
  succeeded(repo.human.sh(`git init -q && tar -xzf ${archive} --strip-components=1`));
  repo.commit();

  const as = (who) => (words) => succeeded(who.sh(`git skill ${words}`));
  const [agent, human] = [repo.agent, repo.human].map(as);
  const stages = [];
  const step = (who, words) => {
    who(words);
    stages.push(JSON.parse(agent("status --json").stdout).changes[0]?.stage);
  };
  human(`init --key ${keyOf("alice")} --check "node --check index.js" --yes`);
  step(agent, `start ${name}`);
  const decisions = {
    goal: { selected: "Parse fortnights" },
    behaviour: { selected: "ms('2 fortnights') is 28 days; formatting is unchanged" },
    boundaries: { selected: "No new dependency" },
  };
  repo.artifact("design-spec.json", { schema_version: 1, decisions }, name);
  step(agent, "advance");
  expect(repo.agent.sh("git skill approve --yes").exitCode).toBe(1);
  step(human, "approve --yes");
  const todo =
    '---\nscope: ["index.js", "test/**"]\nchecks: ["node test/units.js"]\n---\n\n- [ ] Parse the unit\n';
  repo.artifact("todo.md", todo, name);
  step(agent, "advance");
  step(human, "approve todo_plan --yes");
  step(human, "approve strategy=single-agent --yes");

  const tests = `const { equal } = require("node:assert");\nconst ms = require("..");
equal(ms("2 fortnights"), ms("28 days"));\nequal(ms(ms("1 fortnight")), "14d");\n`;
  expectRefused(repo.tryCommit({ "test/units.js": tests }));
  const task = {
    id: "parse",
    todo: [1],
    depends_on: [],
    files: ["index.js", "test/units.js"],
    acceptance: ["a fortnight is 14 days"],
    verification: ["node test/units.js"],
  };
  repo.artifact("plan.json", { schema_version: 1, tasks: [task] }, name);
  step(agent, "advance");
  repo.commit();
  for (const words of ["check", "advance"])
    expect(repo.agent.sh(`git skill ${words}`).exitCode).toBe(1);
  const parser = repo
    .read("index.js")
    .replace("weeks?|", "fortnights?|weeks?|")
    .replace(
      "    case 'weeks':",
      "    case 'fortnights':\n    case 'fortnight':\n      return n * 2 * w;\n$&",
    );
  repo.commit({ "index.js": parser });
  agent("check");
  step(agent, "advance");
  repo.artifact(
    "review.json",
    { schema_version: 1, summary: "Fortnights parse.", findings: [] },
    name,
  );
  human("approve --yes");
  stages.push(JSON.parse(repo.read(`${repo.archived(name)}/state.json`)).stage);

  expect(stages).toEqual([
    "requirements_discovery",
    "requirements_waiting_confirmation",
    "todo_plan_generating",
    "todo_plan_waiting_confirmation",
    "strategy_waiting_confirmation",
    "implementation_plan_generating",
    "implementation",
    "review",
    "complete",
  ]);
  const clone = useCommand(repo.clone("bob", { init: false }), command);
  expect(clone.agent.sh("git skill verify").exitCode).toBe(3);
  as(clone.human)(`init --root ${repo.git("config", "skill.root")}`);
  expect(as(clone.agent)("verify --rerun").output).toContain("Verified");
  const signed = clone.git("log", "--format=%H", "--committer=git-skill approval").split("\n");
  expect([signed.length, repo.unlocks()]).toEqual([5, 5]);
  for (const commit of signed)
    expect(clone.human.git("verify-commit", commit).stderr).toContain('Good "git" signature');
});
