import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import {
  approveProposal,
  CODE,
  DELTA,
  expectCannotLand,
  FALSE_COMPLETIONS,
  FOLDER,
  finish,
  MERGED,
  PROPOSAL,
  SCOPE,
  TICKED,
} from "../report/existing-specs.ts";
import { repoAt, succeeded } from "../support/repo.ts";
import { exec, scratchFolder } from "../support/world.ts";

const PACKAGE = "@fission-ai/openspec@1.13.2";
const QUIET = { OPENSPEC_TELEMETRY: "0", DO_NOT_TRACK: "1", OPENSPEC_NO_UPDATE_CHECK: "1" };
const tools = scratchFolder();

beforeAll(() => {
  succeeded(
    exec(
      "npm",
      ["install", "--prefix", tools, "--ignore-scripts", "--no-audit", "--no-fund", PACKAGE],
      { cwd: tools },
    ),
  );
});

function openspec(repo, ...args) {
  const options = { cwd: repo.top, env: { ...repo.agent.env, ...QUIET } };
  return succeeded(exec(join(tools, "node_modules/.bin/openspec"), args, options)).stdout;
}

/** A project that has taken up OpenSpec, with a change whose proposal is approved. */
function approved() {
  const repo = repoAt("initialised");
  openspec(repo, "init", "--tools", "none");
  repo.git("add", "-A");
  repo.human.must("vouch", "-m", "Take up OpenSpec", "--yes");
  repo.git("switch", "-c", "csv");
  openspec(repo, "new", "change", "csv");
  approveProposal(repo);
  return repo;
}

test("a change goes through OpenSpec's archive step and lands with two signatures, with nothing copied", () => {
  const repo = approved();
  openspec(repo, "validate", "csv", "--strict");
  repo.commit({ ...CODE, ...TICKED });
  repo.agent.must("check");
  openspec(repo, "archive", "csv", "--yes");
  expect(repo.exists(FOLDER)).toBe(false);
  repo.commit();
  finish(repo);

  expect(repo.unlocks() - 1).toBe(2);
  expect(repo.git("status", "--porcelain")).toBe("");
  expect(repo.git("ls-files", ".skill/archive/*.md")).toBe("");
  expect(repo.read(MERGED)).toContain("The shop SHALL export one row per order.");
  openspec(repo, "validate", "--specs");
  const { verdict, changes } = repo
    .clone("bob", { init: false })
    .agent.json("review", "origin/main..HEAD");
  expect(verdict).toBe("verified");
  expect(changes[0].gates.map(({ status }) => status)).toEqual([
    "approved",
    "approved",
    "approved",
  ]);
  expect(repo.agent.run("verify", "main..HEAD", "--rerun").exitCode).toBe(0);
});

test("a second change renames and modifies a merged requirement, but cannot reverse it after archiving", () => {
  const repo = approved();
  repo.commit({ ...CODE, ...TICKED });
  openspec(repo, "archive", "csv", "--yes");
  repo.commit();
  finish(repo);

  const renamed =
    "## RENAMED Requirements\n\n- FROM: `### Requirement: CSV export`\n- TO: `### Requirement: Order export`\n\n";
  const modified = PROPOSAL[DELTA]
    .replace("ADDED", "MODIFIED")
    .replace("CSV export", "Order export")
    .replace("per order", "per paid order");
  const files = { ...PROPOSAL, ...TICKED, [DELTA]: renamed + modified };
  repo.agent.must("start", "paid", "--workflow", "openspec");
  repo.write(
    Object.fromEntries(
      Object.entries(files).map(([path, text]) => [path.replace("/csv/", "/paid/"), text]),
    ),
  );
  repo.artifact("scope.yaml", SCOPE, "paid");
  repo.human.must("approve", "--yes");
  openspec(repo, "archive", "paid", "--yes");
  const merged = repo.read(MERGED);
  expect(merged).toContain("Order export\nThe shop SHALL export one row per paid order.");

  repo.commit({ [MERGED]: merged.replace("SHALL", "SHALL NOT") });
  openspec(repo, "validate", "--specs");
  repo.agent.must("check");
  expect(repo.agent.run("advance").stderr).toContain("is not in the approved specs of paid");
  repo.commit({ [MERGED]: merged });
  finish(repo, "paid");
  expect(repo.agent.run("verify").exitCode).toBe(0);
});

test.each(FALSE_COMPLETIONS)(
  "OpenSpec accepts and archives $name, which cannot land",
  ({ files, says }) => {
    const repo = approved();
    repo.commit(files, "hooks-off");
    openspec(repo, "validate", "csv");
    expect(JSON.parse(openspec(repo, "list", "--json")).changes).toMatchObject([
      { name: "csv", status: "complete" },
    ]);
    expectCannotLand(repo, says);

    openspec(repo, "archive", "csv", "--yes");
    expect(repo.exists(FOLDER)).toBe(false);
    repo.commit({}, "hooks-off");
    expectCannotLand(repo, says);
  },
);
