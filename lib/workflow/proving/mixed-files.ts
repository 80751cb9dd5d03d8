// Some files hold check configuration beside dependencies. A trial takes the one from another version than the other.

const PACKAGE_SETTINGS = ["scripts", "jest", "mocha", "ava", "tap", "nyc", "c8"];
const SETTINGS_SECTION = /^\[+\s*(tool[.:]pytest|tool\.(coverage|tox|poe|pdm\.scripts)|coverage:)/;

export const isMixed = (path: string) =>
  /(^|\/)(package\.json|pyproject\.toml|setup\.cfg)$/.test(path);

export interface Split {
  /** Each of these two is equal for two versions that agree on that part. */
  settings: string;
  rest: string;
}

type Json = Record<string, unknown>;

export function readPackage(text: string | undefined): Json {
  try {
    return { ...JSON.parse(text?.trim() ?? "") };
  } catch {
    return {};
  }
}

export const scriptsOf = (text: string | undefined): Json => ({
  ...(readPackage(text).scripts as Json),
});

function partition<T>(items: T[], isFirst: (item: T) => boolean): [T[], T[]] {
  return [items.filter(isFirst), items.filter((item) => !isFirst(item))];
}

export function split(path: string, text: string): Split {
  if (path.endsWith(".json")) {
    const fields = Object.entries(readPackage(text));
    const [settings, rest] = partition(fields, ([key]) => PACKAGE_SETTINGS.includes(key));
    return { settings: JSON.stringify(settings), rest: JSON.stringify(rest) };
  }
  const sections = text.split(/^(?=\[)/m).map((section) => `${section.trimEnd()}\n`);
  const [settings, rest] = partition(sections, (section) => SETTINGS_SECTION.test(section));
  return { settings: settings.join(""), rest: rest.join("") };
}

/** One version with the other's check configuration. A new script that a check names stays, or the check could not run. */
export function withSettingsOf(
  path: string,
  text: string,
  other: string,
  namedScripts: ReadonlySet<string>,
): string {
  const [{ rest }, { settings }] = [split(path, text), split(path, other)];
  if (!path.endsWith(".json")) return `${rest}\n${settings}`;
  const named = Object.entries(scriptsOf(text)).filter(([name]) => namedScripts.has(name));
  const scripts = { ...Object.fromEntries(named), ...scriptsOf(other) };
  const fields = Object.fromEntries([...JSON.parse(rest), ...JSON.parse(settings)]);
  return `${JSON.stringify({ ...fields, scripts }, null, 2)}\n`;
}
