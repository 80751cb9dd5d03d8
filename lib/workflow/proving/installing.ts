// Whether `setup` only installs. If so, its work serves every commit with the same manifests. We cannot see what it
// reads, so whatever is not known to be a plain install counts as building from the code.
import { digestOf } from "../digest.ts";
import { isManifest } from "./file-roles.ts";
import { readPackage, scriptsOf, split } from "./mixed-files.ts";

const anyOf = (patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"));

const PLAIN_COMMAND = anyOf([
  /^(npm|pnpm|yarn|bun)( (--prefix|--dir|--cwd|--filter|-C) \S+)* (ci|i|install|fetch|config)( |$)/,
  /^yarn( -\S+)*$/,
  /^(uv (sync|venv)|(poetry|pipenv|bundle|composer) install|python[\d.]* -m venv)( |$)/,
  // Not `pip install .`, which copies the project.
  /^(uv |python[\d.]* -m )?pip3? install( (-[rce] \S+|--editable \S+|[^\s./][^\s/]*))+$/,
  /^(cargo fetch|go mod download|mix deps\.get|mvnw?( -\S+)* dependency:[\w-]+( -\S+)*$)/,
  /^((npx|pnpm( exec)?|yarn|bunx) )?(playwright install|only-allow|patch-package)( |$)/,
  /^((npx|pnpm( exec)?|yarn|bunx) )?(husky|lefthook|simple-git-hooks|is-ci|git-skill)( |$)/,
  /^(corepack|rustup|apt-get|git config|cd|echo|exit|export|mkdir|set|true|false|:)( |$)/,
]);
/** Plain only in `setup` itself, where the files that it names are among the inputs. */
const COPIES_FILES = /^(cp|cat)( [^\s-]\S*)+$/;
/** A pattern or a nested command may stand for any file. */
const REACHES_FURTHER = /[*?`]|\$\(|--no-editable|--install-links/;

function isPlain(line: string, ...kinds: RegExp[]): boolean {
  const commands = line.split(/[;&|\n]+/).map((command) => command.trim());
  // Without the variables before it, and the folder of an environment or a wrapper.
  const bare = (command: string) =>
    command.replace(/^(\w+=\S* +)*(\.?venv\/bin\/|\.\/(?=mvnw))?/, "").replace(/\s+/g, " ");
  const isKnown = (command: string) => !command || kinds.some((kind) => kind.test(bare(command)));
  return !REACHES_FURTHER.test(line) && commands.every(isKnown);
}

/** The package scripts that an install runs. */
const LIFECYCLE = /^((pre|post)?(install|prepare|dependencies)|prepublish|pnpm:devPreinstall)$/;
/** All but npm copy such a package of the project's into node_modules, rather than link it. */
const COPIED_PACKAGE = /"file:(?![^"]*\.(tgz|tar\.gz)")|"injected"\s*:\s*true/;

const lifecycleOf = (text: string | undefined) =>
  Object.entries(scriptsOf(text)).filter(([name]) => LIFECYCLE.test(name));

/** `packages` are the texts of the project's package.json files. */
export function mayBuild(setup: readonly string[], packages: readonly string[]): boolean {
  if (!setup.every((line) => isPlain(line, PLAIN_COMMAND, COPIES_FILES))) return true;
  const uses = (tools: RegExp) => setup.some((line) => tools.test(line));
  const copies = uses(/\b(pnpm|yarn|bun)\b/) && packages.some((text) => COPIED_PACKAGE.test(text));
  const scripts = uses(/\b(p?npm|yarn|bun)\b(?![^;&|]*--ignore-scripts)/)
    ? packages.flatMap(lifecycleOf)
    : [];
  return copies || !scripts.every(([, script]) => isPlain(String(script), PLAIN_COMMAND));
}

const INCLUDES = /(?:^|\s)(?:-[rc]\s*|--(?:requirements?|constraints?)[\s=]+)["']?([^\s"';&|]+)/g;
/** pip copies such a package or archive of the project's, unless it is editable. */
const LOCAL_REQUIREMENT = /^[ \t]*(\.|file:|\w[\w.-]*\/|[^#\s-][^#\n]*@\s*(file:|\.))/m;

/** The requirement files that a pip command or another such file names, as it spells them. */
export const includedBy = (text: string) =>
  [...text.matchAll(INCLUDES)].map(([, path]) => path as string);

export const requiresLocalCode = (requirements: string) => LOCAL_REQUIREMENT.test(requirements);

/** Where installers keep their own things. */
const INSTALLED = anyOf([
  /(^|\/)(node_modules|vendor|deps|target|\.?v?env|__pycache__|[^/]+\.egg-info)(\/|$)/,
  /(^|\/)\.(yarn|pnp\.[\w.]+|pnpm-store|bundle|husky|mvn|env\.[\w.]+)(\/|$)/,
]);
/** A dependency's own install script may generate code, as Prisma's does into node_modules/.prisma. */
const GENERATED = /(^|\/)node_modules\/\.(?!(bin|pnpm|bun|store|ignored[^/]*)\/)[^/]+\//;

/** Whether a file that a plain install has left may still have been made from the project's code. */
export const looksBuilt = (path: string) =>
  GENERATED.test(path) || !(INSTALLED.test(path) || isManifest(path));

const DESCRIBES_PACKAGE =
  /^(description|keywords|author|contributors|license|homepage|repository|bugs|funding|prettier|eslintConfig|lint-staged)$/;

/** Equal for two versions of a mixed file that a plain install treats alike. */
export function installDigest(path: string, text: string): string {
  const { rest } = split(path, text);
  if (!path.endsWith(".json")) return digestOf(rest);
  const fields: [string, unknown][] = JSON.parse(rest);
  const isReadable = Object.keys(readPackage(text)).length > 0;
  const decisive = fields.filter(([name]) => !DESCRIBES_PACKAGE.test(name));
  return digestOf(isReadable ? [decisive, lifecycleOf(text)] : text);
}
