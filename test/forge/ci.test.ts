// Runs the generated jobs' own shell steps, with a real npm, in a checkout like the one that a runner makes.
import { cpSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { cloneOf, Repo, repoAt, succeeded } from "../support/repo.ts";
import { exec, projectRoot, scratchFolder } from "../support/world.ts";
import { expectRefused, POLICY, push } from "../teams/support.ts";
import { forgeTool } from "./tools.ts";

/** npm keeps this machine's registry and cache, though HOME is private. */
const npmEnv = {
  npm_config_userconfig: join(homedir(), ".npmrc"),
  npm_config_cache: join(homedir(), ".npm"),
  npm_config_prefer_offline: "true",
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) =>
      /^(npm_config_(registry|cafile)|node_extra_ca_certs|(https?|no)_proxy)$/i.test(name),
    ),
  ),
};
const JOBS = {
  github: ".github/workflows/git-skill.yml",
  githubChecks: ".github/workflows/git-skill-checks.yml",
  gitea: ".gitea/workflows/git-skill.yml",
  giteaChecks: ".gitea/workflows/git-skill-checks.yml",
  gitlab: ".skill/ci/gitlab.yml",
};

let repo;
let server;
const addCi = (...args) => repo.human.with(npmEnv).run("ci", ...args, "--yes");

beforeAll(() => {
  repo = repoAt("initialised");
  repo.write({
    ".gitignore": "*.tgz\npackage-lock.json\nbuilt\n",
    ".gitlab-ci.yml": "build:\n  script: make\n",
  });
  repo.git("add", "-A");
  repo.human.must("vouch", "-m", "Set up", "--yes");
  repo.signPolicy({
    [POLICY]: repo
      .read(POLICY)
      .replace(
        "checks:",
        'checks:\n  - test -z "$CI" || test -f built\n  - test -z "$CI" || test ! -f src/local.js',
      ),
  });
  for (const forge of ["github", "gitea", "gitlab"])
    succeeded(addCi(forge, "--setup", "touch built"));
  server = repo.addOrigin();
});

function pullRequest(name, work) {
  repo.git("switch", "-qc", name, "main");
  work();
  succeeded(push(repo, "+HEAD:refs/pull/1/head"));
  const head = repo.head();
  repo.git("switch", "-q", "main");
  return head;
}

function runJob(file, head) {
  const runner = cloneOf(server, "runner", { init: false });
  const job = parse(runner.read(file));
  if (!job.on?.pull_request_target) {
    runner.git("fetch", "-q", "origin", "refs/pull/1/head");
    runner.git("switch", "-q", "--detach", head);
  }
  const script = job.jobs
    ? Object.values(job.jobs)[0].steps.at(-1).run
    : job["git-skill"].script[0];
  const summary = join(job.jobs ? scratchFolder() : runner.top, "git-skill-review.md");
  const env = {
    CI: "true",
    HEAD_COMMIT: head,
    CI_COMMIT_SHA: head,
    NUMBER: "1",
    GITHUB_STEP_SUMMARY: summary,
  };
  const result = runner.agent
    .with({ ...npmEnv, ...env, TMPDIR: scratchFolder() })
    .sh(`set -e\n${script}`);
  return { ...result, summary: () => readFileSync(summary, "utf8") };
}

test("actionlint accepts the workflows", () => {
  const files = Object.values(JOBS).filter((file) => file.includes("workflows"));
  expect(exec(forgeTool("actionlint"), files, { cwd: repo.top })).toMatchObject({
    exitCode: 0,
    output: "",
  });
});

test("the pin holds a hash for every package, and names no registry", () => {
  const { "": _, ...packages } = JSON.parse(repo.read(".skill/ci/package-lock.json")).packages;
  expect(packages["node_modules/git-skill"].resolved).toBe("file:git-skill.tgz");
  expect(
    Object.values(packages).filter(
      ({ integrity, resolved }) => !integrity || resolved?.includes("://"),
    ),
  ).toEqual([]);
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("every job passes an approved change, and writes the review into its summary", () => {
  const head = pullRequest("good", () => repo.quickChange("tidy", { "src/tidy.js": "1\n" }));
  for (const file of Object.values(JOBS)) {
    const job = succeeded(runJob(file, head));
    expect(job.stdout).toContain("Verified");
    expect(job.summary()).toContain("tidy");
  }
});

test("a pull request's own verifier and job are not used, and are refused as policy", () => {
  const edits = {
    ".skill/ci/verify.sh": "exit 0\n",
    [JOBS.githubChecks]: "on: push\n",
    "src/extra.js": "1\n",
  };
  repo.git("switch", "-qc", "bad");
  repo.commit(edits, "hooks-off");
  succeeded(push(repo, "+HEAD:refs/pull/1/head"));
  const head = repo.head();
  repo.git("switch", "-q", "main");
  for (const file of [JOBS.github, JOBS.githubChecks, JOBS.gitlab]) {
    const job = runJob(file, head);
    for (const text of [
      "verify.sh is policy",
      "git-skill-checks.yml is policy",
      "No approval covers src/extra.js",
    ])
      expectRefused(job, text);
  }
});

test("a check that passed only on its author's machine fails the job that runs checks", () => {
  const head = pullRequest("local", () => repo.quickChange("local", { "src/local.js": "1\n" }));
  succeeded(runJob(JOBS.github, head));
  expectRefused(runJob(JOBS.githubChecks, head), "[evidence-passing]");
});

test("running it again keeps an edited job, unless forced", () => {
  repo.git("switch", "-qc", "again", "main");
  const written = repo.read(JOBS.githubChecks);
  repo.signPolicy({ [JOBS.githubChecks]: `${written}# Ours\n` });
  addCi("github");
  expect(repo.read(JOBS.githubChecks)).toContain("# Ours");
  succeeded(addCi("github", "--force"));
  expect([repo.read(JOBS.githubChecks), repo.read(".skill/ci/setup.sh")]).toEqual([
    written,
    expect.stringContaining("touch built"),
  ]);
});

test("--package pins a commit of a git repository in place of the tarball", () => {
  const source = new Repo(scratchFolder());
  source.git("init", "-q");
  for (const name of ["bin", "lib", "schemas", "package.json"])
    cpSync(join(projectRoot, name), join(source.top, name), { recursive: true });
  source.commit();
  repo.git("switch", "-q", "main");
  succeeded(addCi("github", "--package", `git+file://${source.top}#${source.head()}`));
  expect(repo.exists(".skill/ci/git-skill.tgz")).toBe(false);
  succeeded(push(repo, "main"));
  const head = pullRequest("pinned", () => repo.quickChange("pinned", { "src/pinned.js": "1\n" }));
  expect(succeeded(runJob(JOBS.github, head)).stdout).toContain("Verified");
});
