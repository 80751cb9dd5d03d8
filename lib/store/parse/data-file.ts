// A project's own JSON, YAML or TOML file, for comparing its keys.
import { isUtf8 } from "node:buffer";
import { parseJson } from "./json.ts";

const MOST_VALUES = 1_000_000;
/** Some readers end a line at these, and with it a comment. A byte order mark can count as indentation. */
const DOUBTFUL_BREAK = /\r(?!\n)|[\u2028\u2029\ufeff]|(?![\t\r\n])\p{Cc}/u;

/** Undefined if it is of another kind, or if two readers could disagree about it. */
export async function parseDataFile(
  path: string,
  bytes: Buffer,
): Promise<{ value: unknown } | undefined> {
  if (!isUtf8(bytes)) return undefined;
  const text = new TextDecoder().decode(bytes);
  if (DOUBTFUL_BREAK.test(text)) return undefined;
  if (path.endsWith(".json")) return (await parseJson(text, MOST_VALUES)).value;
  if (/\.ya?ml$/.test(path))
    return (await import("./yaml.ts")).parseYaml(text, { asWritten: true }).value;
  if (!path.endsWith(".toml")) return undefined;
  const { parse } = await import("smol-toml");
  try {
    return { value: parse(text, { integersAsBigInt: true }) };
  } catch {
    return undefined;
  }
}
