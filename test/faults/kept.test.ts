// Nothing of the person's is destroyed or leaked.
import { hash } from "node:crypto";
import {
  chmodSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeAtomically } from "../../lib/disk/atomic.ts";
import { CLONE_HOOKS, stubScript } from "../../lib/store/install/hook-scripts.ts";
import { copyOf, numbered, repoAt, SPEC, succeeded } from "../support/repo.ts";
import { scratchFolder, writeFile } from "../support/world.ts";

const QUICK = ["start", "fix", "--workflow", "quick"];
const savedIn = (output) => /refs\/skill\/saved\/\w+/.exec(output)?.[0];
const copyIn = (output) => readFileSync(/is saved as (.+)\.$/m.exec(output)[1], "utf8");

/** An open quick change, begun while the person had `.env` lying untracked. */
const started = () =>
  copyOf("kept-started", (top) => {
    const repo = repoAt("initialised", top);
    repo.write({ ".env": "TOKEN=made-up\n" });
    repo.agent.must(...QUICK);
  });

function commitAs(who, repo, files) {
  repo.write(files);
  repo.git("add", "--", ...Object.keys(files));
  succeeded(repo[who].git("commit", "-qm", "Work"));
}

test("an atomic write keeps a file's mode and the link to it, and clears what a killed one left", () => {
  const at = (name) => join(folder, name);
  const folder = scratchFolder();
  writeFile(at("real"), "old", 0o660);
  writeFile(at(".real.1.git-skill"), "ha");
  symlinkSync("real", at("link"));
  writeAtomically(at("link"), "new");
  expect([readlinkSync(at("link")), readFileSync(at("real"), "utf8")]).toEqual(["real", "new"]);
  expect(statSync(at("real")).mode & 0o777).toBe(0o660);
  expect(readdirSync(folder)).toEqual(["link", "real"]);
});

describe("what is in the way", () => {
  test("a repository stops abandon until it is moved; a file in a folder's place is saved, and nothing else", () => {
    const repo = started();
    commitAs("agent", repo, { "src/orders.js": null, "README.md": null });
    for (const folder of ["src", "README.md/deep"]) repo.git("init", "-q", "--template=", folder);
    const head = repo.head();
    const { findings } = repo.agent.json("abandon");
    expect(findings.map(({ path }) => path)).toEqual(["README.md/deep", "src"]);
    expect([repo.head(), repo.list("src")]).toEqual([head, [".git"]]);

    repo.write({ src: null, "README.md": null });
    repo.write({ src: "staged\n" });
    repo.git("add", "src");
    repo.write({ src: "on disk\n" });
    const { saved } = repo.agent.json("abandon");
    expect(repo.git("show", `${saved}:src`, `${saved}^2:src`)).toBe("on disk\nstaged");
    expect(repo.git("diff", "--name-only", head, saved)).toBe("src");
    expect(repo.git("status", "--porcelain")).toBe("?? .env");
  });

  test("any command saves it and says so, and says nothing of line endings", () => {
    const repo = repoAt("initialised");
    repo.write({ ".skill/changes": "Mine\n" });
    const saved = savedIn(repo.agent.must("start", "csv").stderr);
    expect(repo.git("show", `${saved}:.skill/changes`)).toBe("Mine");

    const state = ".skill/changes/csv/state.json";
    repo.git("config", "core.autocrlf", "true");
    repo.write({ [state]: repo.read(state).replaceAll("\n", "\r\n") });
    repo.artifact("design-spec.json", SPEC);
    expect(repo.agent.must("advance").stderr).toBe("");

    repo.signPolicy({ ".skill/SKILL.md": "Signed\n" });
    repo.write({ ".skill/SKILL.md": "Ours\n" });
    const { stderr } = repo.human.must("upgrade", "--take", ".skill/SKILL.md", "--yes");
    expect(repo.git("show", `${savedIn(stderr)}:.skill/SKILL.md`)).toBe("Ours");
  });

  test.skipIf(process.platform !== "linux")("names need not be UTF-8", () => {
    const repo = repoAt("initialised");
    const file = (name) => Buffer.concat([Buffer.from(repo.top), Buffer.from(name, "latin1")]);
    repo.agent.must(...QUICK);
    writeFileSync(file("/caf\xe9"), "committed\n");
    repo.commit();
    writeFileSync(file("/caf\xe9"), "uncommitted\n");
    const { saved } = repo.agent.json("abandon");
    expect(repo.git("status", "--porcelain")).toBe("");
    expect(repo.git("diff", `${saved}^`, saved)).toMatch(/caf\\351[\s\S]*\+uncommitted/);
  });
});

test("what a sparse checkout leaves out is unchanged, and is not merged into", () => {
  const repo = repoAt("todo_plan_generating");
  repo.git("sparse-checkout", "set", "src");
  repo.git("checkout", "--ignore-skip-worktree-bits", "--", ".skill/changes/csv/state.json");
  const before = repo.head();
  repo.agent.run("advance");
  expect(repo.human.json("policy", "set", "rerun", "ci", "--yes").paths).toEqual([
    ".skill/policy.yaml",
  ]);
  expect(repo.git("diff", "--name-only", "--diff-filter=D", before, "HEAD")).toBe("");

  expect(repo.human.run("upgrade", "--yes").stderr).toContain("git sparse-checkout add");
  repo.git("sparse-checkout", "add", ".skill");
  repo.human.must("upgrade", "--yes");
});

describe("what lay untracked", () => {
  test("stays out of an agent's commit, however it commits, and the repair leads to a clean result", () => {
    const repo = started();
    const { stderr } = repo.tryCommit({ "src/new.js": "1\n" });
    expect(stderr).toMatch(/\.env lay here untracked.*\[untracked-kept\]/);
    expect(repo.tryCommit({}, "no-verify").stderr).toContain("[untracked-kept]");
    repo.write({ ".git/info/exclude": ".env\n" });
    succeeded(repo.agent.in("src").sh(/git reset .*/.exec(stderr)[0]));
    repo.commit();
    expect(repo.git("show", "--name-only", "--format=")).toBe("src/new.js");
    repo.agent.must("check");
  });

  test("is noted before a sweep that precedes the change, ignored or not, and its owner may commit it", () => {
    const repo = repoAt("initialised");
    repo.write({ ".env": "1\n", "keys/a": "1\n", ".git/info/exclude": "keys/\n" });
    succeeded(repo.agent.sh("echo {} | git-skill hook context --agent claude"));
    repo.write({ ".git/info/exclude": null });
    repo.tryCommit({ "src/early.js": "1\n" });
    repo.agent.must(...QUICK);
    expect(repo.tryCommit().stderr).toContain(" .env, keys/a lay here untracked");
    succeeded(repo.human.git("commit", "-m", "Mine", ".env", "keys"));
    repo.commit();
  });

  test("is left on disk by abandon, even if it was committed", () => {
    const repo = started();
    repo.commit({ "src/new.js": "1\n" }, "hooks-off");
    expect(repo.agent.json("abandon")).toMatchObject({ paths: ["src/new.js"], kept: [".env"] });
    expect(repo.git("status", "--porcelain")).toBe("?? .env");
  });

  test("in the history alone, is named on the screen and not pushed until it is squashed away", () => {
    const repo = started();
    const origin = repo.addOrigin();
    repo.commit({ "src/new.js": "1\n", "dump.sql": "rows\n" }, "hooks-off");
    repo.git("rm", "-q", "--cached", ".env");
    repo.commit({ ".git/info/exclude": ".env\n", "dump.sql": null });
    repo.agent.must("check");
    expect(repo.human.must("approve", "--yes").output).toMatch(
      /removed again[^.]*\.env\s.*dump\.sql/s,
    );
    const { stderr } = repo.agent.git("push");
    expect(stderr).toContain("[untracked-kept]");
    succeeded(repo.agent.sh(`${/git reset .*/.exec(stderr)[0]} && git commit -m Fix && git push`));
    expect(repo.git("-C", origin, "log", "main", "--", ".env")).toBe("");
  });
});

describe("a person's commits", () => {
  test("outlast the person's own abandon of an agent's change, also when it is in review", () => {
    const repo = repoAt("initialised");
    repo.human.must(...QUICK);
    commitAs("agent", repo, { "src/orders.js": numbered({ 5: "agent" }) });
    commitAs("human", repo, { "src/orders.js": numbered({ 5: "agent", 30: "mine" }) });
    repo.agent.must("check");
    repo.agent.must("advance");
    expect(repo.human.must("abandon").stdout).toContain("edits are kept in: src/orders.js");
    expect(repo.read("src/orders.js")).toBe(numbered({ 30: "mine" }));
    repo.human.must("vouch", "-m", "Mine", "--yes");
    repo.agent.must("verify");
  });

  test("are kept when they came by a merge, and undone in a change that the person works on alone", () => {
    const repo = repoAt("initialised");
    repo.human.must("manual", "on");
    repo.git("switch", "-qc", "mine");
    commitAs("human", repo, { "GUIDE.md": "Mine\n", "src/orders.js": numbered({ 30: "mine" }) });
    repo.git("switch", "-q", "main");
    repo.human.must(...QUICK);
    commitAs("human", repo, { "src/orders.js": numbered({ 5: "attempt" }) });
    repo.git("merge", "-q", "mine");
    repo.human.must("abandon");
    expect([repo.read("GUIDE.md"), repo.read("src/orders.js")]).toEqual([
      "Mine\n",
      numbered({ 30: "mine" }),
    ]);
  });
});

describe("what a person has added to our files", () => {
  test("lines in a stub go on running after init and uninstall", () => {
    const repo = repoAt("initialised");
    const stub = ".git/hooks/pre-commit";
    const edited = repo.read(stub).replace("\nin_folder=1", "\necho MINE >&2\nin_folder=1");
    repo.write({ [stub]: edited });
    repo.human.must("init");
    repo.human.must("uninstall");
    expect(succeeded(repo.tryCommit({ "a.txt": "1\n" })).stderr).toContain("MINE");

    chmodSync(join(repo.top, stub), 0o644);
    const { stderr } = repo.human.must("init");
    // With hooks in git's config, a name that is taken stays so.
    expect(stderr.includes("is saved") ? copyIn(stderr) : repo.read(stub)).toBe(edited);
  });

  test("a stub is told from an edited one by its text, so a new text must still know this one", () => {
    const stubs = CLONE_HOOKS.map((name) => stubScript(name, "hooks.before-git-skill"));
    expect(hash("sha1", stubs.join(""))).toBe("290388033210f254afcc7fad7ab0101ba25ea76d");
  });

  test("lines in the server's hook are saved", () => {
    const repo = repoAt("initialised");
    const server = repo.addOrigin();
    const hook = join(server, "hooks/pre-receive");
    repo.human.must("server", "install", server);
    const edited = `${readFileSync(hook, "utf8")}notify\n`;
    writeFile(hook, edited);
    expect(copyIn(repo.human.must("server", "install", server).stderr)).toBe(edited);
    expect(repo.human.must("server", "uninstall", server).stderr).toBe("");
  });

  test("a copied role stays, an edited one is saved, and unstaged settings are never committed", () => {
    const repo = repoAt("initialised");
    repo.human.must("agents", "install", "gemini", "--yes");
    const [settings, reviewer] = [".gemini/settings.json", ".gemini/agents/reviewer.md"];
    const role = `${repo.read(reviewer)}More.\n`;
    repo.write({
      [settings]: { ...JSON.parse(repo.read(settings)), token: "made-up" },
      [reviewer]: role,
      ".gemini/agents/db.md": role,
    });
    const { stderr } = repo.human.must("agents", "install", "gemini", "opencode", "--yes");
    expect(repo.git("show", `${savedIn(stderr)}:${reviewer}`)).toBe(role.trim());
    repo.human.must("agents", "uninstall", "gemini", "--yes");
    expect(repo.read(".gemini/agents/db.md")).toBe(role);
    expect(JSON.parse(repo.read(settings))).toEqual({ token: "made-up" });
    expect(repo.git("log", "-Smade-up")).toBe("");
  });

  test("lines inside our block are saved, and a file that is not UTF-8 is not rewritten", () => {
    const repo = started();
    const file = join(repo.home, ".codex/AGENTS.md");
    const run = (action) => repo.human.run("agents", action, "codex", "--user");
    succeeded(run("install"));
    const edited = readFileSync(file, "utf8").replace("<!-- git-skill: end", "Mine.\n$&");
    writeFile(file, edited);
    expect(copyIn(run("uninstall").stderr)).toBe(edited);

    writeFile(file, Buffer.from("caf\xe9\n", "latin1"));
    expect(run("install").stderr).toContain("AGENTS.md: it is not UTF-8");
  });
});
