// The package as a project's dependency.
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { plainRepo, REVIEW, Repo, repoAt, succeeded } from "../support/repo.ts";
import { background, exec, launcher, projectRoot, scratchFolder } from "../support/world.ts";
import { installBuiltCopy, manifest } from "./installed-copy.ts";

let project;
let withoutGlobal;

beforeAll(() => {
  project = repoAt("requirements_waiting_confirmation");
  project.write({ ".git/info/exclude": "*\n", "package.json": { type: "module" } });
  const local = installBuiltCopy(join(project.top, "node_modules/git-skill"));
  mkdirSync(join(project.top, "node_modules/.bin"));
  symlinkSync(local, join(project.top, "node_modules/.bin/git-skill"));
  withoutGlobal = {
    PATH: [dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter),
    npm_config_offline: "true",
  };
});

test("installing from git needs no build script", () => {
  for (const script of ["build", "prepare", "prepack", "postinstall"])
    expect(manifest.scripts[script]).toBeUndefined();
});

/** Runs a shell command whose registry is on this machine, and has a stranger's package of our name. */
async function besideRegistry(repo, script) {
  const asked = [];
  const server = createServer((request, response) => {
    asked.push(request.url);
    const dist = { tarball: `http://${request.headers.host}/git-skill.tgz` };
    const release = { name: "git-skill", version: "9.0.0", bin: { "git-skill": "x.js" }, dist };
    const versions = { "9.0.0": release };
    response.end(JSON.stringify({ name: "git-skill", "dist-tags": { latest: "9.0.0" }, versions }));
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const env = {
    ...repo.human.env,
    PATH: withoutGlobal.PATH,
    npm_config_registry: `http://127.0.0.1:${server.address().port}`,
    npm_config_prefix: repo.home,
    npm_config_update_notifier: "false",
  };
  // The private HOME stands in for npm's global folder, where there must be no copy.
  rmSync(join(repo.home, "bin/git-skill"), { force: true });
  const running = background("sh", ["-c", script], { cwd: repo.top, env });
  return { exitCode: await running.exited, output: running.output, asked };
}

test("a local install prints commands that work as pasted, and ask no registry", async () => {
  const shell = project.human.with(withoutGlobal);
  const local = (words) => shell.sh(`PATH=$PWD/node_modules/.bin:$PATH git-skill ${words}`);
  expect(local("next").stdout).toContain("Next (human): npx --no-install git-skill approve\n");
  expect(JSON.parse(local("next --json").stdout).command).toBe(
    "npx --no-install git-skill approve",
  );
  expect(local("help wait").stdout).toContain("  npx --no-install git-skill wait --timeout 8h");
  expect(JSON.parse(local("next --change x --json").stdout).error).toContain(
    "See npx --no-install git-skill status.",
  );
  expect(local("completion bash").stdout).not.toContain("npx");

  const [, pasted] = /See (.*)\.$/m.exec(local("next --change x").stderr);
  const fromBelow = await besideRegistry(new Repo(project.top), `cd src && ${pasted} --change csv`);
  expect(fromBelow).toEqual({
    exitCode: 0,
    output: expect.stringContaining("csv (standard)"),
    asked: [],
  });
});

test("where it is not installed, such a command downloads nothing", async () => {
  const nowhere = new Repo(scratchFolder());
  const { exitCode, asked } = await besideRegistry(nowhere, "npx --no-install git-skill next");
  expect([exitCode, new Set(asked)]).toEqual([1, new Set(["/git-skill"])]);
});

/** A package manager that would take our name from a registry, where anyone may publish it. */
const FETCHES =
  /\b(npx(?! --no-install)|pnpx|bunx|(npm|pnpm|yarn|bun)( global)? (exec|x|dlx|i|install|add))( -\S+)*[ =]["'`]?(git-skill|\$\{PROGRAM\})(?![\w.-]*\.tgz)/;

test("nothing that we ship, and so nothing that we write, fetches our name from a registry", () => {
  const fetching = [
    "npx git-skill",
    "npx -y git-skill@1",
    "npm i -g git-skill",
    "pnpm dlx git-skill",
  ];
  expect(fetching.filter((line) => !FETCHES.test(line))).toEqual([]);

  const files = [...manifest.files, "README.md", ".pre-commit-hooks.yaml"].flatMap((name) => {
    const path = join(projectRoot, name);
    if (statSync(path).isFile()) return [path];
    return readdirSync(path, { recursive: true }).map((inner) => join(path, inner));
  });
  // The man page escapes its dashes.
  const textOf = (path) => readFileSync(path, "utf8").replaceAll("\\-", "-").replace(/\s+/g, " ");
  expect(files.filter((path) => statSync(path).isFile() && FETCHES.test(textOf(path)))).toEqual([]);
});

test("--json spells our commands for a local install, and leaves a user's own fields alone", () => {
  const repo = repoAt("checked");
  repo.write({ ".git/info/exclude": "node_modules\n" });
  symlinkSync(join(project.top, "node_modules"), join(repo.top, "node_modules"));
  const finding = {
    title: "git-skill next is slow",
    blocking: false,
    status: "open",
    command: "git-skill next",
    note: "See git-skill status.",
    next: { command: { program: "git-skill", args: ["next"] } },
  };
  repo.artifact("review.json", { ...REVIEW, findings: [finding] });
  repo.agent.must("advance");

  const shell = repo.human.with(withoutGlobal);
  const local = (name) => JSON.parse(shell.sh(`node_modules/.bin/git-skill ${name} --json`).stdout);
  expect(local("review").changes[0].findings).toEqual([finding]);
  expect(local("status").changes[0].command).toBe("npx --no-install git-skill approve");
});

test("a copy that is on no PATH names itself in full, and the product's name is left alone", () => {
  expect(plainRepo().human.with(withoutGlobal).run("next").stderr).toMatch(
    new RegExp(`^git-skill is not set up here. A person runs: node '?${launcher}'? init`),
  );
});

test("the library can be imported, prints nothing and lets the process end", () => {
  project.write({
    "use.js": `import { history, schemas, spec, status, UsageError, verify, why } from "git-skill";
      const readers = [await why({ path: ".skill/policy.yaml", line: 1 }), await spec(), await history()];
      const wrong = await verify({ range: "nowhere" }).catch((error) => error instanceof UsageError);
      const ids = [schemas.files.plan.$id, schemas.output.status.$id];
      console.log(JSON.stringify({ status: await status(), verify: await verify({ draft: true }), wrong, ids, readers }));`,
  });
  const printed = (...args) => ({ ...project.human.json(...args), ok: undefined });
  expect(JSON.parse(succeeded(project.human.sh("node use.js")).output)).toEqual({
    status: printed("status"),
    readers: [printed("why", ".skill/policy.yaml:1"), printed("spec"), printed("history")],
    verify: project.human.json("verify", "--draft"),
    wrong: true,
    ids: ["plan.schema.json", "status.schema.json"],
  });
});

test.each([
  ["nodenext", "nodenext"],
  ["esnext", "bundler"],
])(
  "its types check in a strict project with %s modules and no types for Node",
  (module, moduleResolution) => {
    project.write({
      "use.ts": `import { type Finding, history, spec, status, verify, why } from "git-skill";
      export type { Actor, ChangeStatus, Schema, Status, StatusOptions } from "git-skill";
      export type { Verification, VerifyOptions } from "git-skill";
      export const stage: string | undefined = (await status({ cwd: "." })).changes[0]?.stage;
      export const findings: Finding[] = (await verify({ range: "main..HEAD" })).findings;
      export const signers: string[] | undefined = (await why({ path: "a", line: 1 })).records[0]?.signers;
      export const ref: string | undefined = (await spec()).requirements[0]?.ref;
      export const authors: string[] | undefined = (await history({ since: "2027-01" })).records[0]?.authors;
      // @ts-expect-error
      await verify({ draft: "yes" });`,
      "tsconfig.json": {
        compilerOptions: {
          strict: true,
          noEmit: true,
          target: "es2022",
          types: [],
          module,
          moduleResolution,
        },
        files: ["use.ts"],
      },
    });
    expect(exec(join(projectRoot, "node_modules/.bin/tsc"), ["-p", project.top])).toMatchObject({
      exitCode: 0,
      output: "",
    });
  },
);
