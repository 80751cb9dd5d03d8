import { type Names, readNames } from "../../ops/status/completions.ts";
import { type Command, commonOptions, type Option } from "../command.ts";
import { commands } from "../registry.ts";

/** Names come from files that an agent writes, and a shell inserts them unquoted. */
const SAFE_WORD = /^[\p{L}\p{M}\p{N}_.=/:@+-]+$/u;

/** What the last of these words could become. */
export async function complete(cwd: string, words: string[]): Promise<string[]> {
  const typed = words.at(-1) ?? "";
  const all = await candidates(cwd, words.slice(0, -1), typed);
  return [...new Set(all)].filter((word) => word.startsWith(typed) && SAFE_WORD.test(word));
}

async function candidates(
  cwd: string,
  [name, ...before]: string[],
  typed: string,
): Promise<string[]> {
  if (name === undefined)
    return typed.startsWith("-") ? ["--help", "--version"] : [...Object.keys(commands), "help"];
  if (name === "help") return before.length === 0 ? Object.keys(commands) : [];
  const command = Object.hasOwn(commands, name) ? (await commands[name]?.())?.command : undefined;
  if (!command) return [];

  const options = Object.entries({ ...command.options, ...commonOptions });
  const takingValue = (word = "") =>
    options.find(([key, { short, value }]) => value && [`--${key}`, `-${short}`].includes(word));
  const change = before.find((_, index) => before[index - 1] === "--change");
  // Outside a repository there are no names, and the rest still completes.
  const names = (kind: keyof Names) =>
    readNames(cwd, change).then(
      (found) => found[kind],
      () => [],
    );
  const valuesOf = async ([key, { value = "" }]: [string, Option]) => {
    if (key === "change") return names("changes");
    return key === "workflow" ? names("workflows") : alternatives(value, command, key);
  };

  const open = takingValue(before.at(-1));
  if (open) return valuesOf(open);
  const joined = typed.includes("=") ? takingValue(typed.split("=")[0]) : undefined;
  if (joined) return (await valuesOf(joined)).map((value) => `--${joined[0]}=${value}`);
  if (typed.startsWith("-")) return options.map(([key]) => `--${key}`);

  const given = before.filter(
    (word, index) => !word.startsWith("-") && !takingValue(before[index - 1]),
  );
  const placeholders = command.args?.split(" ") ?? [];
  const placeholder =
    placeholders[given.length] ?? (command.args?.endsWith("...") ? placeholders.at(-1) : undefined);
  const meaning = placeholder?.replace(/^[[<]|[\]>]\.*$/g, "") ?? "";
  const kind = KINDS.get(meaning.replace(/\[.*/, ""));
  if (!kind) return given.length === 0 && meaning ? alternatives(meaning, command) : [];
  const found = await names(kind === "gates" && typed.includes("=") ? "choices" : kind);
  return found.filter((word) => !given.includes(word));
}

const KINDS = new Map<string, keyof Names>([
  ["gate", "gates"],
  ["stage", "stages"],
  ["task", "tasks"],
  ["change", "changes"],
  ["workflow", "workflows"],
]);

/** The fixed words for a placeholder: those it lists, as in `on|off`, or else those that the help shows. */
function alternatives(
  placeholder: string,
  { examples, description = "" }: Command,
  option?: string,
): string[] {
  if (placeholder.includes("|")) return placeholder.split("|");
  if (!/^(action|agent|event|forge|format)$/i.test(placeholder)) return [];
  const shown = new RegExp(option ? `--${option} ([a-z][\\w-]*)` : "git-skill \\S+ ([a-z][\\w-]*)");
  const tabled = option ? [] : (description.match(/(?<=^ {2})[a-z][\w-]*/gm) ?? []);
  return [...tabled, ...examples.flatMap((example) => shown.exec(example)?.[1] ?? [])];
}
