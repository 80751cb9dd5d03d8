// The package as a project's dependency.
import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { plainRepo, repoAt, succeeded } from "../support/repo.ts";
import { exec, launcher, projectRoot } from "../support/world.ts";
import { installCopy, manifest } from "./installed-copy.ts";

let project;
let withoutGlobal;

beforeAll(() => {
  project = repoAt("requirements_waiting_confirmation");
  project.write({ ".git/info/exclude": "*\n", "package.json": { type: "module" } });
  const local = installCopy(join(project.top, "node_modules/git-skill"));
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

test("a local install prints commands that work as pasted, in steps, errors and JSON", () => {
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
  expect(succeeded(shell.sh(pasted)).stdout).toContain("csv (standard)");
});

test("a copy that is on no PATH names itself in full, and the product's name is left alone", () => {
  expect(plainRepo().human.with(withoutGlobal).run("next").stderr).toMatch(
    new RegExp(`^git-skill is not set up here. A person runs: node '?${launcher}'? init`),
  );
});

test("the library can be imported, prints nothing and lets the process end", () => {
  project.write({
    "use.js": `import { schemas, status, UsageError, verify } from "git-skill";
      const wrong = await verify({ range: "nowhere" }).catch((error) => error instanceof UsageError);
      const ids = [schemas.files.plan.$id, schemas.output.status.$id];
      console.log(JSON.stringify({ status: await status(), verify: await verify({ draft: true }), wrong, ids }));`,
  });
  const { ok: _, ...status } = project.human.json("status");
  expect(JSON.parse(succeeded(project.human.sh("node use.js")).output)).toEqual({
    status,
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
      "use.ts": `import { type Finding, status, verify } from "git-skill";
      export const stage: string | undefined = (await status({ cwd: "." })).changes[0]?.stage;
      export const findings: Finding[] = (await verify({ range: "main..HEAD" })).findings;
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
