import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Commands that the project's own files suggest. */
export function proposeChecks(top: string): string[] {
  const has = (file: string) => existsSync(join(top, file));
  const read = (file: string) => (has(file) ? readFileSync(join(top, file), "utf8") : "");
  const byLockFile = (tools: Record<string, string>) =>
    Object.entries(tools).find(([file]) => has(file))?.[1];
  const runner = byLockFile({ "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn" }) ?? "npm";
  const python = byLockFile({ "uv.lock": "uv run", "poetry.lock": "poetry run" }) ?? "python3 -m";
  const found = [
    ...packageScripts(read("package.json")).map((script) =>
      script === "test" ? `${runner} test` : `${runner} run ${script}`,
    ),
    has("Cargo.toml") && "cargo test",
    has("pyproject.toml") && `${python} pytest`,
    has("go.mod") && "go test ./...",
  ].filter((check) => typeof check === "string");
  // A Makefile usually wraps one of those.
  const target = /^(test|check)\s*:(?!=)/m.exec(read("Makefile"))?.[1];
  return found.length === 0 && target ? [`make ${target}`] : found;
}

function packageScripts(text: string): string[] {
  try {
    const { scripts = {} } = JSON.parse(text.trim());
    return ["test", "lint", "typecheck"].filter(
      (name) => scripts[name] && !scripts[name].includes("no test specified"),
    );
  } catch {
    return [];
  }
}
