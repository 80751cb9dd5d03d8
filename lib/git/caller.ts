import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const OPTIONS_WITH_VALUE = new Set(["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"]);

/** The git command that a process is running, such as "reset". Git does not tell a hook. */
export function gitCommandOf(pid: number): string | undefined {
  const file = `/proc/${pid}/cmdline`;
  const [program = "", ...args] = existsSync(file)
    ? readFileSync(file, "utf8").split("\0")
    : (spawnSync("ps", ["-o", "args=", "-p", String(pid)], { encoding: "utf8" }).stdout ?? "").trim().split(" ");
  return (
    /git-([a-z-]+)$/.exec(program)?.[1] ??
    args.find((arg, index) => arg[0] !== "-" && !OPTIONS_WITH_VALUE.has(args[index - 1] ?? ""))
  );
}
