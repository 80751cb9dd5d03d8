import { realpathSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import { keyOf, publicKeyOf, signerLine } from "../support/people.ts";
import { CHECK, plainRepo, repoAt, SPEC } from "../support/repo.ts";
import { writeFile } from "../support/world.ts";

/** Staged, unstaged and untracked work of the user's, on paths that need no approval. */
function withOwnWork(repo) {
  if (repo.exists(".skill"))
    repo.signPolicy({
      ".skill/policy.yaml": { schema_version: 1, guarded: ["src"], checks: [CHECK] },
    });
  repo.write({ "README.md": "staged\n" });
  repo.git("add", "README.md");
  repo.write({ "README.md": "unstaged\n", "notes.txt": "untracked\n" });
  return repo;
}

const at =
  (point, files = {}) =>
  (top) => {
    const repo = withOwnWork(repoAt(point, top));
    repo.write(files);
    return repo;
  };

const afterFailedAttempt = (top) => {
  const repo = repoAt("checked", top);
  repo.commit({ "src/export.js": "BROKEN\n", "src/extra.js": "1\n" });
  withOwnWork(repo).write({ "src/export.js": "half mended\n" });
  return repo;
};

const OWN_HOOK = "#!/bin/sh\n: MINE\n";
const OWN_SETTINGS = { model: "MINE", permissions: { allow: Array(400).fill("Bash(make:*)") } };

/** A scene that goes on from where another one starts. */
const followed = (build, more) => (top) => {
  const repo = build(top);
  more(repo);
  return repo;
};

const withOwnHook = followed(plainRepo, (repo) =>
  writeFile(join(repo.top, ".git/hooks/pre-push"), OWN_HOOK, 0o755),
);
const withSettings = followed(
  at("initialised", { ".claude/settings.json": OWN_SETTINGS }),
  (repo) => {
    repo.git("add", ".claude");
    repo.git("commit", "-qm", "Settings", ".claude");
  },
);
const withServer = followed(at("initialised"), (repo) => {
  repo.git("clone", "-q", "--bare", "--template=", ".", ".git/server.git");
  writeFile(join(repo.top, ".git/server.git/hooks/pre-receive"), OWN_HOOK, 0o755);
});
/** A change waits on the branch csv of a remote, and has been turned down in its private checkout. */
const withUnpushedDecision = followed(at("initialised"), (repo) => {
  repo.git("clone", "-q", "--bare", "--template=", ".", ".git/server.git");
  repo.git("remote", "add", "origin", ".git/server.git");
  repo.git("switch", "-qc", "csv");
  repo.agent.must("start", "csv");
  repo.artifact("design-spec.json", SPEC);
  repo.agent.must("advance");
  repo.git("push", "-q", "origin", "csv");
  const [{ worktree }] = repo.human.json("inbox", "--remote").items;
  repo.human.in(relative(realpathSync(repo.top), worktree)).must("reject", "-m", "No");
});
const withUserSettings = followed(plainRepo, (repo) =>
  repo.write({ ".git/home/settings.json": OWN_SETTINGS }),
);

/** The user's folders lie inside the repository, so that they are copied with it and share its disk. */
const userFolders = (repo) => ({
  CLAUDE_CONFIG_DIR: join(repo.top, ".git/home"),
  XDG_DATA_HOME: join(repo.top, ".git/home"),
});

/** npm works in a scratch folder and needs its registry, so a script stands in for it. */
function standInNpm(repo) {
  const script = 'if [ "$1" = pack ]; then echo >pack.tgz; else echo {} >package-lock.json; fi';
  writeFile(join(repo.home, "npm/npm"), `#!/bin/sh\n${script}\n`, 0o755);
  return { PATH: join(repo.home, "npm") + delimiter + repo.human.env.PATH };
}

const policyEdit = (args, build = at("initialised")) => ({
  args: () => ["policy", ...args(), "--yes"],
  build,
});

const userSettings = {
  env: userFolders,
  stepwise: true,
  withoutPolicy: true,
  keeps: "grep -q MINE .git/home/settings.json && tail -n 1 .git/home/settings.json | grep -q '^}'",
};
/** When the signature fails, the files wait on disk for another. */
const projectSettings = (action) => ({
  args: () => ["agents", action, "claude", "--yes"],
  stepwise: true,
  keeps: "grep -q MINE .claude/settings.json",
  finishWith: () => ["policy", "approve", "-m", `${action} settings for Claude Code`, "--yes"],
});
const serverHook = { stepwise: true, keeps: "grep -q MINE .git/server.git/hooks/pre-receive*" };
const cloneHooks = { stepwise: true, keeps: "grep -qs MINE .git/hooks*/pre-push" };

/**
 * Every writing command: its `args`, and how to `build` the repository that it starts from. A `stepwise` one
 * is finished by running it again, or by `finishWith`. `keeps` is a test that must pass wherever it stops.
 */
export const SCENES = {
  init: {
    ...cloneHooks,
    args: () => ["init", "--key", keyOf("alice"), "--check", "true", "--yes"],
    build: followed(withOwnHook, withOwnWork),
    withoutPolicy: true,
  },
  uninstall: {
    ...cloneHooks,
    args: () => ["uninstall"],
    build: followed(withOwnHook, (repo) => repo.human.must(...SCENES.init.args())),
  },
  start: { args: () => ["start", "csv"], build: at("initialised") },
  advance: {
    args: () => ["advance"],
    build: at("requirements_discovery", { ".skill/changes/csv/design-spec.json": SPEC }),
  },
  approve: { args: () => ["approve", "--yes"], build: at("requirements_waiting_confirmation") },
  reject: { args: () => ["reject", "-m", "No"], build: at("requirements_waiting_confirmation") },
  "inbox --remote": { args: () => ["inbox", "--remote"], build: withUnpushedDecision },
  "wait --remote": {
    args: () => ["wait", "--remote"],
    build: followed(withUnpushedDecision, (repo) => repo.human.must("inbox", "--remote")),
  },
  answer: {
    args: () => ["answer", "Yes"],
    build: at("requirements_discovery", {
      ".skill/changes/csv/design-spec.json": { ...SPEC, questions: [{ id: "a", question: "A?" }] },
    }),
  },
  reply: {
    args: () => ["reply", "c1", "-m", "Done"],
    build: followed(at("requirements_waiting_confirmation"), (repo) =>
      repo.human.must("reject", "-m", "No"),
    ),
  },
  reopen: {
    args: () => ["reopen", "requirements_discovery", "-m", "Again"],
    build: at("implementation"),
  },
  request: { args: () => ["request", "lock.json", "-m", "Needed"], build: at("implementation") },
  check: {
    args: () => ["check"],
    // On code that has passed, it would write nothing.
    build(top) {
      const repo = repoAt("implementation", top);
      repo.commit({ "src/export.js": "module.exports = 1;\n" });
      return repo;
    },
  },
  result: { args: () => ["approve", "--yes"], build: (top) => repoAt("review", top) },
  rollback: { args: () => ["rollback"], build: afterFailedAttempt },
  abandon: { args: () => ["abandon"], build: afterFailedAttempt },
  land: {
    args: () => ["land", "--change", "fix"],
    build: followed(at("initialised"), (repo) => {
      repo.git("stash", "-qu");
      repo.git("switch", "-qc", "fix");
      repo.quickChange("fix", { "src/fix.js": "1\n", "src/orders.js": null });
      repo.git("switch", "-q", "main");
      repo.git("stash", "pop", "-q", "--index");
    }),
  },
  "land, on the target": { args: () => ["land"], build: (top) => repoAt("complete", top) },
  policy: {
    args: () => ["policy", "approve", "--yes"],
    build: at("initialised", { ".skill/policy.yaml": "schema_version: 1\nguarded: [src, lib]\n" }),
  },
  vouch: {
    args: () => ["vouch", "-m", "By hand", "--yes"],
    build(top) {
      const repo = repoAt("initialised", top);
      repo.commit({ "src/hand.js": "1\n" }, "hooks-off");
      repo.write({ "README.md": "unstaged\n" });
      return repo;
    },
  },
  revert: {
    args: () => ["rollback", "--change", "csv"],
    build: at("complete", { "src/export.js": "half mended\n" }),
  },
  "policy add": policyEdit(() => ["add", "bob@example.com", publicKeyOf(keyOf("bob"))]),
  "policy remove": policyEdit(
    () => ["remove", "bob@example.com"],
    followed(at("initialised"), (repo) =>
      repo.signPolicy({ ".skill/allowed_signers": signerLine("alice") + signerLine("bob") }),
    ),
  ),
  "policy gate": policyEdit(() => ["gate", "result", "alice@example.com"]),
  "policy owners": policyEdit(() => ["owners", "src", "alice@example.com"]),
  "policy bot": policyEdit(() => ["bot", "deps", publicKeyOf(keyOf("bob")), "--path", "src/v.js"]),
  "policy set": policyEdit(() => ["set", "rerun", "ci"]),
  "policy enforce": policyEdit(
    () => ["enforce"],
    followed(at("initialised"), (repo) =>
      repo.human.must("policy", "set", "outside_changes", "report", "--yes"),
    ),
  ),
  "policy spare": policyEdit(() => ["spare", keyOf("bob")]),
  "policy rotate": {
    ...policyEdit(() => ["rotate", keyOf("bob")]),
    stepwise: true,
    finishWith: () => ["init", "--key", keyOf("bob")],
  },
  "policy retire": { ...policyEdit(() => ["retire"]), withoutPolicy: true },
  "policy join": {
    args: () => ["policy", "join", "--key", keyOf("bob")],
    build: followed(at("initialised"), (repo) => repo.human.must("uninstall")),
    stepwise: true,
  },
  upgrade: {
    args: () => ["upgrade", "--take", ".skill/SKILL.md", "--yes"],
    build: followed(at("initialised"), (repo) => repo.signPolicy({ ".skill/SKILL.md": "Ours\n" })),
  },
  ci: { args: () => ["ci", "gitlab", "--yes"], build: at("initialised"), env: standInNpm },
  manual: { args: () => ["manual", "on"], build: at("initialised") },
  "server install": {
    ...serverHook,
    args: () => ["server", "install", ".git/server.git"],
    build: withServer,
  },
  "server uninstall": {
    ...serverHook,
    args: () => ["server", "uninstall", ".git/server.git"],
    build: followed(withServer, (repo) => repo.human.must("server", "install", ".git/server.git")),
  },
  "agents install": { ...projectSettings("install"), build: withSettings },
  "agents install, unsigned": {
    args: () => ["agents", "install", "claude"],
    build: withSettings,
    stepwise: true,
    keeps: "grep -q MINE .claude/settings.json",
  },
  "agents uninstall": {
    ...projectSettings("uninstall"),
    build: followed(withSettings, (repo) =>
      repo.human.must("agents", "install", "claude", "--yes"),
    ),
  },
  "agents install --user": {
    ...userSettings,
    args: () => ["agents", "install", "claude", "--user"],
    build: withUserSettings,
  },
  "agents uninstall --user": {
    ...userSettings,
    args: () => ["agents", "uninstall", "claude", "--user"],
    build: followed(withUserSettings, (repo) => {
      repo.human.with(userFolders(repo)).must("agents", "install", "claude", "--user");
      // Its link names the folder that it was made in.
      repo.write({ ".git/home/rules": null });
    }),
  },
  "agents normalize": {
    args: () => ["agents", "normalize", "claude"],
    build: at("initialised", {
      ".claude/agents/qa.md": "---\nrole: QA\nsummary: Tests.\n---\nMINE\n",
      ".claude/agents/db.toml": 'description = "Data."\ndeveloper_instructions = "OURS"\n',
    }),
    env: userFolders,
    stepwise: true,
    keeps: "grep -q MINE .claude/agents/qa.md && grep -q OURS .claude/agents/db.*",
  },
};
