import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const VERSIONS = { gitea: "1.25.5", actionlint: "1.7.12" };

/** Installs a program from conda-forge on first use. The folder is one that an ordinary user can read. */
export function forgeTool(name) {
  const prefix = join(
    process.env.FORGE_TOOLS ?? join(tmpdir(), "git-skill-forge-tools"),
    `${name}-${VERSIONS[name]}`,
  );
  const program = join(prefix, "bin", name);
  if (!existsSync(program))
    execFileSync("micromamba", [
      "create",
      "-y",
      "-q",
      "-p",
      prefix,
      "--override-channels",
      "-c",
      "conda-forge",
      `${name}=${VERSIONS[name]}`,
    ]);
  return program;
}
