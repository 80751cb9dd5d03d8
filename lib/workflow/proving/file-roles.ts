// Which files are tests, which define a check, and which say what to install. No test framework is parsed.
import type { CheckDetails } from "../artifacts.ts";
import { matcher } from "../globs.ts";
import { LOCKFILES } from "../policy.ts";

const anywhere = (names: string[]) => matcher(names.map((name) => `**/${name}`));

export const isRunnerSetting = anywhere([
  "{jest,vitest,vite,playwright,cypress,ava,karma}.{config,conf,setup,workspace}.*",
  "{.mocharc,.nycrc,.c8rc,.taprc,.rspec,.coveragerc}*",
  "{conftest.py,pytest.ini,.pytest.ini,pytest.toml,tox.ini,noxfile.py}",
  "{phpunit.xml*,bunfig.toml,nextest.toml,junit-platform.properties}",
]);

/** What `setup` reads, besides the files that its commands name. */
export const isManifest = anywhere([
  ...LOCKFILES,
  "{package.json,pnpm-workspace.yaml,.pnpmfile.cjs,.npmrc,.yarnrc,.yarnrc.yml,bunfig.toml}",
  "{pyproject.toml,setup.py,setup.cfg,requirements*.txt,Pipfile,environment.yml,uv.toml,poetry.toml}",
  "{Cargo.toml,rust-toolchain*,go.mod,go.work,Gemfile,composer.json,mix.exs,mix.lock}",
  "{pom.xml,*.gradle,*.gradle.kts,gradle.properties,libs.versions.toml,*-wrapper.properties}",
  "{patches/*.patch,.yarn/releases/*,.yarn/plugins/**,.cargo/config.toml}",
]);

export const isProse = anywhere(["*.{md,mdx,rst,txt,adoc}", "{LICENSE,CHANGELOG,AUTHORS}*", ".*"]);

const INTERPRETER =
  /^(sh|bash|zsh|source|\.|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php)$/;
const TAKES_SETTINGS = /^(-c|-r|--(config|require|import|setupFiles|rcfile))$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;
const OWN_FILES = new Map([
  ["make", ["Makefile", "GNUmakefile"]],
  ["just", ["justfile"]],
  ["rake", ["Rakefile"]],
]);

export interface Named {
  files: Set<string>;
  scripts: Set<string>;
}

/**
 * The files that these commands run or take settings from, following package scripts. For
 * `npm test`, where the script is `sh ci/test.sh src/a.js`, that is ci/test.sh: a mere operand is not one.
 */
export function namedBy(
  commands: readonly CheckDetails[],
  scriptsIn: (folder: string) => Record<string, unknown>,
): Named {
  const named: Named = { files: new Set(), scripts: new Set() };
  const followed = new Set<string>();

  function follow(script: string, folder: string): void {
    if (followed.has(`${folder}\0${script}`)) return;
    followed.add(`${folder}\0${script}`);
    const text = scriptsIn(folder)[script];
    if (typeof text === "string") read(text, folder);
  }

  function read(text: string, folder: string): void {
    for (const command of text.split(/[;&|()\n]+/)) {
      const words = command.split(/[\s"'=]+/).filter(Boolean);
      for (const file of filesRunBy(words)) named.files.add(pathFrom(folder, file));
      if (!words.some((word) => PACKAGE_MANAGER.test(word))) continue;
      for (const word of words) {
        named.scripts.add(word);
        for (const script of [`pre${word}`, word, `post${word}`]) follow(script, folder);
      }
    }
  }

  for (const { run, cwd = "" } of commands) read(run, pathFrom("", cwd));
  return named;
}

function filesRunBy(words: string[]): string[] {
  return words.flatMap((word, index) => {
    if (INTERPRETER.test(word)) return words.slice(index + 1).find((one) => one[0] !== "-") ?? [];
    const isSettings = TAKES_SETTINGS.test(words[index - 1] ?? "");
    return OWN_FILES.get(word) ?? (index === 0 || isSettings ? [word] : []);
  });
}

export function pathFrom(folder: string, path: string): string {
  const steps: string[] = [];
  for (const step of `${folder}/${path}`.split("/")) {
    if (step === "..") steps.pop();
    else if (step && step !== ".") steps.push(step);
  }
  return steps.join("/");
}

const SKIP_MARKER = new RegExp(
  [
    /(\.(skip|skipIf|todo|only|fails|failing|fixme)|\b(xit|xtest|xdescribe|fdescribe))\s*[(.]/,
    /\b(skip|todo)\s*:\s*(true|["'`])/,
    /\b(mark|pytest|unittest)\.(skip|xfail|importorskip|expectedFailure)|\bskipTest\(|\bSkipTest\b/,
    /\bcollect_ignore|--(deselect|ignore)\b/,
    /#\[ignore|\bt\.Skip(f|Now)?\(|go:build ignore|@(Disabled|Ignore)\b/,
    /^\s*return;?\s*$|\b(process|sys|os)\._?[eE]xit\(0?\)/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

/** Whether a patch adds more ways of not running a test than it removes. */
export function addsSkip(patch: string): boolean {
  const count = (sign: string) =>
    patch.split("\n").filter((row) => row[0] === sign && SKIP_MARKER.test(row.slice(1))).length;
  return count("+") > count("-");
}

/** Rust keeps tests inside source files, where no path tells them from the code. */
export const holdsInlineTests = (text: string) => /#\[(cfg\(test\)|(\w+::)?test\b)/.test(text);
