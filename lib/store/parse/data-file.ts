// A project's own JSON, YAML or TOML file, for comparing its keys.
import { isUtf8 } from "node:buffer";
import { parseJson } from "./json.ts";

const MOST_VALUES = 1_000_000;
/** Some readers end a line at these, and with it a comment. A byte order mark can count as indentation. */
const DOUBTFUL_BREAK = /\r(?!\n)|[\u2028\u2029\ufeff]|(?![\t\r\n])\p{Cc}/u;
const NUMBER = /\b\d+(?:\.\d+)?(?:e[-+]?\d+)?\b/gi;
const SHORT_DECIMAL = /^[\d.]{1,15}$/;

/** Undefined if it is of another kind, or if two readers could disagree about it. */
export async function parseDataFile(
  path: string,
  bytes: Buffer,
): Promise<{ value: unknown } | undefined> {
  if (!isUtf8(bytes)) return undefined;
  const text = new TextDecoder().decode(bytes);
  if (DOUBTFUL_BREAK.test(text)) return undefined;
  if (path.endsWith(".json")) return readJson(text);
  if (/\.ya?ml$/.test(path))
    return (await import("./yaml.ts")).parseYaml(text, { asWritten: true }).value;
  return path.endsWith(".toml") ? readToml(text) : undefined;
}

async function readJson(text: string) {
  const { value: document } = await parseJson(text, MOST_VALUES);
  const withoutStrings = text.replace(/\\./g, "").replace(/"[^"]*"/g, "");
  return document && !mayBeRounded(withoutStrings) ? document : undefined;
}

/** The library rounds a time to milliseconds, and takes 30 February for a day in March. */
async function readToml(text: string) {
  const { parse } = await import("smol-toml");
  try {
    const value = parse(text, { integersAsBigInt: true });
    const leaves = leavesOf(value);
    if (leaves.some((leaf) => leaf instanceof Date)) return undefined;
    const hasFloat = leaves.some((leaf) => typeof leaf === "number");
    return hasFloat && mayBeRounded(text.replaceAll("_", "")) ? undefined : { value };
  } catch {
    return undefined;
  }
}

function leavesOf(value: unknown): unknown[] {
  const isLeaf = typeof value !== "object" || value === null || value instanceof Date;
  return isLeaf ? [value] : Object.values(value).flatMap(leavesOf);
}

/** Whether a number in this text could be read as the same double as another number. */
function mayBeRounded(text: string): boolean {
  const isExact = (written: string) =>
    SHORT_DECIMAL.test(written) || written === String(Number(written));
  return !(text.match(NUMBER) ?? []).every(isExact);
}
