// A check's output stays in the clone. Nobody can tell what in it is secret, so only its digest is committed.
import { randomBytes } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { digestOfBytes, shortDigest } from "../workflow/digest.ts";

const MOST_LOGS = 200;

const logFile = (folder: string, digest: string) => join(folder, `${shortDigest(digest, 16)}.log`);

/** The first line is random, so that nobody can find a short secret by guessing at the digest. */
export function keepLog(folder: string, output: string): { digest: string; file?: string } {
  const text = `# ${randomBytes(16).toString("hex")}\n${output}`;
  const digest = digestOfBytes(text);
  const file = logFile(folder, digest);
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(file, text, { mode: 0o600 });
    dropOldest(folder);
    return { digest, file };
  } catch {
    // `verify --rerun` works in a clone that it cannot write to.
    return { digest };
  }
}

export function readLog(
  folder: string,
  digest: string | undefined,
): { file: string; output: string } | undefined {
  const file = digest && logFile(folder, digest);
  if (!file || !existsSync(file)) return undefined;
  return { file, output: readFileSync(file, "utf8").replace(/^.*\n/, "") };
}

function dropOldest(folder: string): void {
  const files = readdirSync(folder).map((name) => join(folder, name));
  if (files.length <= MOST_LOGS) return;
  const newestFirst = files
    .map((file) => ({ file, time: statSync(file).mtimeMs }))
    .sort((a, b) => b.time - a.time);
  for (const { file } of newestFirst.slice(MOST_LOGS / 2)) rmSync(file, { force: true });
}
