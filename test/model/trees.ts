// Reads repositories with plain git, as whoever deploys from one would.
import { runByShell } from "../support/shell.cjs";

function git(args, options) {
  const { status, stdout, stderr } = runByShell("git", args, options);
  if (status !== 0) throw new Error(`git ${args.join(" ")} failed: ${stderr}`);
  return stdout;
}

/** Every file of a commit or a tree, as `{ path: text }`. */
export function readTree(cwd, name) {
  const entries = git(["ls-tree", "-rz", name], { cwd })
    .toString()
    .split("\0")
    .filter(Boolean)
    .map((entry) => /^\d+ \w+ (?<oid>\w+)\t(?<path>.*)$/s.exec(entry).groups);
  const input = entries.map(({ oid }) => `${oid}\n`).join("");
  const batch = git(["cat-file", "--batch"], { cwd, input });

  const files = {};
  let at = 0;
  for (const { path } of entries) {
    const start = batch.indexOf("\n", at) + 1;
    const size = Number(batch.toString("latin1", at, start).split(" ")[2]);
    files[path] = batch.toString("utf8", start, start + size);
    at = start + size + 1;
  }
  return files;
}

export const linesOf = (text = "") => (text === "" ? [] : text.replace(/\n$/, "").split("\n"));

export const textOf = (lines) => lines.map((line) => `${line}\n`).join("");

/** The function that a line opens, if it opens one. */
export const functionOpenedBy = (line) => /^function (\w+)/.exec(line)?.[1];
