import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { askpass, keyOf, sharedFolder } from "./people.ts";
import { mayRunWarm, runWarm, withWarmHooks } from "./warm.ts";
import {
  background,
  copyFolder,
  exec,
  launcher,
  privateEnv,
  scratchFolder,
  writeFile,
} from "./world.ts";

export const SPEC = {
  schema_version: 1,
  decisions: {
    goal: { selected: "Export orders as CSV" },
    behaviour: { selected: "One row per order" },
    boundaries: { selected: "No new dependency" },
  },
};
/** Fails when any source file says BROKEN. */
export const CHECK = "! grep -rq BROKEN src";
export const TODO =
  '---\nscope: ["src/**", "test/**"]\nchecks: ["test -d src"]\n---\n\n- [ ] Write the exporter\n';
export const TASK = {
  id: "exporter",
  todo: [1],
  depends_on: [],
  files: ["src/export.js"],
  acceptance: ["one row per order"],
  verification: ["test -f src/export.js"],
};
export const PLAN = { schema_version: 1, tasks: [TASK] };
export const REVIEW = { schema_version: 1, summary: "Orders export as CSV.", findings: [] };
/** From git 2.54 on, hooks are defined in config, which core.hooksPath does not switch off. */
export const NO_HOOKS = [
  "core.hooksPath=/dev/null",
  ...["pre-commit", "reference-transaction", "pre-push"].map(
    (name) => `hook.git-skill-${name}.enabled=false`,
  ),
].flatMap((setting) => ["-c", setting]);

/** A file long enough for edits that merge cleanly. `edits` replaces lines by number. */
export const numbered = (edits = {}) =>
  Array.from({ length: 40 }, (_, index) => `${edits[index + 1] ?? `line ${index + 1}`}\n`).join("");

export function succeeded(result) {
  if (result.exitCode !== 0)
    throw new Error(`Expected success, got exit code ${result.exitCode}:\n${result.output}`);
  return result;
}

/** Node, or git-skill, looks at these only once in a process. */
const isReadOnce = (variable) => /^(PATH|HOME|TZ|LANG|LC_\w+|NODE_\w+)$/.test(variable);

/**
 * Someone at a shell with no terminal. `run` and `git` report, `must` is for a step that has to succeed, and `json` gives
 * its document. Those, and git's hooks, use the warm process. `background`, `real()` and a script's `git-skill` do not.
 */
function actor(cwd, env, mayBeWarm = true) {
  const run = (...args) =>
    mayBeWarm && mayRunWarm(args)
      ? runWarm(args, { cwd, env })
      : exec(process.execPath, [launcher, ...args], { cwd, env });
  const start = (program, args) =>
    exec(program, args, { cwd, env: mayBeWarm ? withWarmHooks(env) : env });
  return {
    env,
    run,
    must: (...args) => succeeded(run(...args)),
    json: (...args) => JSON.parse(run(...args, "--json").stdout),
    git: (...args) => start("git", args),
    sh: (script) => start("sh", ["-c", script]),
    background: (...args) => background(process.execPath, [launcher, ...args], { cwd, env }),
    real: () => actor(cwd, env, false),
    with: (extra) =>
      actor(cwd, { ...env, ...extra }, mayBeWarm && !Object.keys(extra).some(isReadOnce)),
    in: (folder) => actor(join(cwd, folder), env, mayBeWarm),
  };
}

/** A work tree with its user's private HOME. `human` can unlock the key; `agent` cannot. */
export class Repo {
  constructor(
    public top,
    public user = "alice",
  ) {
    this.home = scratchFolder();
    const env = privateEnv(this.home, user);
    this.agent = actor(top, { ...env, CLAUDECODE: "1" });
    this.human = actor(top, { ...env, ...askpass(this.home) });
  }

  /** Runs git as the person, and returns what it prints. Throws on failure. */
  git(...args) {
    return succeeded(this.human.git(...args)).stdout.trim();
  }

  head() {
    return this.git("rev-parse", "HEAD");
  }

  stage() {
    return this.agent.json("status").changes[0]?.stage;
  }

  unlocks() {
    return existsSync(join(this.home, "unlocks"))
      ? readFileSync(join(this.home, "unlocks")).length
      : 0;
  }

  exists(path) {
    return existsSync(join(this.top, path));
  }

  list(path) {
    return readdirSync(join(this.top, path));
  }

  read(path) {
    return readFileSync(join(this.top, path), "utf8");
  }

  /** Objects are written as JSON, and null deletes. */
  write(files) {
    for (const [path, content] of Object.entries(files)) {
      if (content === null) rmSync(join(this.top, path), { recursive: true, force: true });
      else
        writeFile(
          join(this.top, path),
          typeof content === "string" || Buffer.isBuffer(content)
            ? content
            : JSON.stringify(content, null, 2),
        );
    }
  }

  artifact(file, content, change = "csv") {
    this.write({ [`.skill/changes/${change}/${file}`]: content });
  }

  /** Writes, stages everything and commits as the agent. `how` is "hooks", "no-verify" or "hooks-off". */
  tryCommit(files = {}, how = "hooks") {
    this.write(files);
    this.git("add", "-A");
    return this.agent.git(
      ...(how === "hooks-off" ? NO_HOOKS : []),
      "commit",
      "-m",
      "Work",
      ...(how === "no-verify" ? ["--no-verify"] : []),
    );
  }

  commit(files = {}, how = "hooks") {
    succeeded(this.tryCommit(files, how));
  }

  /** Takes a quick change from start to signed result. */
  quickChange(name, files) {
    this.agent.must("start", name, "--workflow", "quick");
    this.commit(files);
    this.agent.must("check");
    this.human.must("approve", "--yes");
  }

  /** Edits policy files and signs them. */
  signPolicy(files) {
    this.write(files);
    this.human.must("policy", "approve", "--yes");
  }

  setPolicy(yaml) {
    this.signPolicy({ ".skill/policy.yaml": this.read(".skill/policy.yaml") + yaml });
  }

  archived(name = "csv") {
    return this.git("ls-files", `.skill/archive/*/${name}-*/state.json`)
      .split("\n")[0]
      .replace("/state.json", "");
  }

  /** A clone by `user`, with its hooks, pin and key unless `init` is false. */
  clone(user = "alice", options = {}) {
    return cloneOf(this.top, user, options);
  }

  /** A bare repository with no hooks, which becomes this one's origin. Returns its path. */
  addOrigin() {
    const bare = scratchFolder();
    this.git("clone", "--bare", "--no-local", "-q", ".", bare);
    this.git("remote", "add", "origin", bare);
    this.git("fetch", "-q", "origin");
    this.git("branch", "-u", "origin/main", "main");
    return bare;
  }

  worktree(branch) {
    const top = join(scratchFolder(), "tree");
    this.git("worktree", "add", "-q", "-b", branch, top);
    return new Repo(top, this.user);
  }
}

/** `--no-local` leaves unreachable objects behind, as a clone over the network does. */
export function cloneOf(source, user = "alice", { init = true, args = [] } = {}) {
  const clone = new Repo(scratchFolder(), user);
  clone.git("clone", "--no-local", "-q", ...args, source, ".");
  if (init) clone.human.must("init", "--key", keyOf(user), "--yes");
  return clone;
}

/** A repository with a little code and no git-skill. */
export function plainRepo(top = scratchFolder(), ...initArgs) {
  const repo = new Repo(top);
  repo.git("init", "-q", "--template=", ...initArgs);
  mkdirSync(join(top, ".git/hooks"), { recursive: true });
  repo.commit({ "README.md": "# Shop\n", "src/orders.js": numbered() });
  return repo;
}

/** How the standard change `csv` gets to each point from the one before. */
const STEPS = {
  initialised: (repo) =>
    repo.human.must("init", "--key", keyOf("alice"), "--check", CHECK, "--yes"),
  requirements_discovery: (repo) => repo.agent.must("start", "csv"),
  requirements_waiting_confirmation(repo) {
    repo.artifact("design-spec.json", SPEC);
    repo.agent.must("advance");
  },
  todo_plan_generating: (repo) => repo.human.must("approve", "--yes"),
  todo_plan_waiting_confirmation(repo) {
    repo.artifact("todo.md", TODO);
    repo.agent.must("advance");
  },
  strategy_waiting_confirmation: (repo) => repo.human.must("approve", "todo_plan", "--yes"),
  implementation_plan_generating: (repo) =>
    repo.human.must("approve", "strategy=single-agent", "--yes"),
  implementation(repo) {
    repo.artifact("plan.json", PLAN);
    repo.agent.must("advance");
  },
  checked(repo) {
    repo.commit({ "src/export.js": "module.exports = 1;\n" });
    repo.agent.must("check");
  },
  review(repo) {
    repo.artifact("review.json", REVIEW);
    repo.agent.must("advance");
  },
  complete: (repo) => repo.human.must("approve", "--yes"),
};

/** A private copy of a repository whose change `csv` has reached a stage, on main. See STEPS for the names. */
export function repoAt(point, top = scratchFolder()) {
  const points = Object.keys(STEPS);
  const before = points[points.indexOf(point) - 1];
  return copyOf(
    `repo-${point}`,
    (draft) => STEPS[point](before ? repoAt(before, draft) : plainRepo(draft)),
    top,
  );
}

/** A private copy of a repository that `build` makes once for the whole run. */
export function copyOf(name, build, top = scratchFolder()) {
  const original = sharedFolder(name, (draft) => {
    build(draft);
    pack(draft);
  });
  copyFolder(original, top);
  const repo = new Repo(top);
  repo.git("update-index", "-q", "--refresh");
  return repo;
}

/** One pack is cheaper to copy, and to read, than hundreds of loose objects. */
export const pack = (folder) => new Repo(folder).git("repack", "-adkqn");
