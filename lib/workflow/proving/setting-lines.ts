// In some manifests, check configuration is single lines among the dependencies, such as Cargo's `autotests = false`.

interface Kind {
  files: RegExp;
  /** A line that stands alone, and so can be taken out or put back. The first group names it. */
  setting: RegExp;
  /** Any other line that may decide which tests run. */
  suspect?: RegExp;
}

const KINDS: Kind[] = [
  {
    files: /(^|\/)(\.npmrc|\.yarnrc|pnpm-workspace\.yaml)$/,
    setting:
      /^\s*(script-?shell|shell-?emulator|node-?options|enable-?pre-?post-?scripts|ignore-?scripts|if-present|bail|workspace|filter)[\s=:[]/i,
  },
  {
    files: /(^|\/)(Cargo|\.cargo\/config)\.toml$/,
    setting: /^\s*(autotests|doctest|harness|runner|test(?=\s*=\s*(?:true|false)))\s*=/,
    suspect: /^\s*(\[\[test\]\]|default-members|required-features|path\s*=\s*"tests\/)/,
  },
  {
    files: /(^|\/)pom\.xml$/,
    setting:
      /^\s*<(skip\w*|maven\.test\.[\w.]+|testFailureIgnore|test|groups|excludedGroups)>[^<]*<\/\1>\s*$/,
    suspect: /surefire|failsafe|<(skip|maven\.test\.|testFailure|testSource|(in|ex)clude>)/,
  },
  {
    files: /(\.gradle(\.kts)?|(^|\/)gradle\.properties)$/,
    setting:
      /^\s*(?:(?:tasks\.)?test\s*[.{]\s*)?(skipTests|enabled|isEnabled|ignoreFailures|excludeTestsMatching|excludeTags|exclude(?=[ (]+["']\*))\b/,
    suspect:
      /^(?!\s*\w*([iI]mplementation|Only|[aA]pi)\b).*(\b[tT]est\b|Tests|onlyIf|excludedTaskNames|ignoreFailures|useJUnit)/,
  },
];

const settingsKindOf = (path: string) => KINDS.find(({ files }) => files.test(path));

export const hasSettingLines = (path: string) => settingsKindOf(path) !== undefined;

export interface SortedLines {
  /** The new version with the old settings, if those differ. */
  withOldSettings?: string;
  changesRest: boolean;
  /** Some edit may decide which tests run, and that version does not undo it. */
  isUntried: boolean;
}

interface Line {
  text: string;
  /** For a setting: what it is known by in both versions. */
  key?: string;
}

export function sortLines(path: string, before: string, after: string): SortedLines {
  const kind = settingsKindOf(path) as Kind;
  const [old, now] = [readLines(kind, before), readLines(kind, after)];
  const differ = (isWanted: (line: Line) => unknown) =>
    JSON.stringify(old.filter(isWanted)) !== JSON.stringify(now.filter(isWanted));
  const changesRest = differ(({ key, text }) => !key && text.trim());
  const changesSuspects = differ(({ key, text }) => !key && kind.suspect?.test(text));
  if (!differ(({ key }) => key)) return { changesRest, isUntried: changesSuspects };
  if (!changesRest) return { withOldSettings: before, changesRest, isUntried: false };

  const oldSettings = new Map(old.map(({ key, text }) => [key, text]));
  const mixed = now.flatMap(({ key, text }) => (key ? (oldSettings.get(key) ?? []) : text));
  // Nothing says where a setting that was removed belongs among the new lines.
  const losesOne = old.some(({ key }) => key && !now.some((line) => line.key === key));
  return { withOldSettings: mixed.join("\n"), changesRest, isUntried: changesSuspects || losesOne };
}

function readLines({ setting }: Kind, content: string): Line[] {
  const counts = new Map<string, number>();
  let section = "";
  return content.split("\n").map((text) => {
    if (text.startsWith("[")) section = text.trim();
    const name = setting.exec(text)?.[1];
    const isWhole = text.split(/[({]/).length === text.split(/[)}]/).length;
    if (!name || !isWhole) return { text };
    const place = `${section} ${name}`;
    counts.set(place, (counts.get(place) ?? 0) + 1);
    return { text, key: `${place} ${counts.get(place)}` };
  });
}
