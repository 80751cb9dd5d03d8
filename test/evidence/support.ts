import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { copyOf, repoAt } from "../support/repo.ts";
import { writeFile } from "../support/world.ts";

/** bubblewrap may be missing, or forbidden to start, as in most containers. */
export const hasSandbox =
  spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]).status ===
  0;

/** A repository whose policy has these settings, and whose approved code has these files. */
export function repoUnder(settings, files = undefined) {
  const repo = repoAt("initialised");
  repo.signPolicy({ ".skill/policy.yaml": { schema_version: 1, ...settings } });
  if (files) {
    repo.write(files);
    vouchForAll(repo);
  }
  return repo;
}

export function vouchForAll(repo) {
  repo.git("add", "-A");
  repo.human.must("vouch", "-m", "Begin", "--yes");
}

/** A quick change `csv` with committed code. */
export function changeIn(repo, files = { "src/a.js": "1\n" }) {
  repo.agent.must("start", "csv", "--workflow", "quick");
  repo.commit(files);
  return repo;
}

export const changeUnder = (settings, files = undefined) => changeIn(repoUnder(settings), files);

/** The same, where the only check is this script. One signed policy serves all of these. */
export function changeThatRuns(script, files = { "src/a.js": "1\n" }) {
  const repo = copyOf("runs-script", (draft) => {
    const begun = repoAt("initialised", draft);
    begun.signPolicy({
      ".skill/policy.yaml": { schema_version: 1, checks: ['eval "$(cat script)"'] },
    });
    begun.agent.must("start", "csv", "--workflow", "quick");
  });
  repo.commit({ ...files, script });
  return repo;
}

/** As on a machine that forbids namespaces. */
export const breakSandbox = (repo) =>
  writeFile(join(repo.home, "bin/bwrap"), "#!/bin/sh\nexit 1\n", 0o755);

/** The lines that checks have added to a file in the home folder. */
export function noted(repo, name = "runs") {
  const file = join(repo.home, name);
  return existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
}

export function signedProof(repo) {
  const [file] = repo
    .git("ls-files", `${repo.archived()}/approvals/result-*[0-9a-f].json`)
    .split("\n");
  return JSON.parse(repo.read(file)).gates[0].proof;
}
