// The bundle and the code caches that bin/load.js keeps.
import {
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { runInThisContext } from "node:vm";
import fc from "fast-check";
import { Lexer } from "marked";
import { beforeAll, expect, test } from "vitest";
import { succeeded } from "../support/repo.ts";
import { exec, projectRoot, scratchFolder, writeFile } from "../support/world.ts";
import { installCopy, manifest } from "./installed-copy.ts";

const LIBRARY = "fastest-levenshtein";
let modules;
let run;

const cached = (name) => join(modules, "git-skill/dist", name);
const endingIn = (end) => cached(readdirSync(cached(".")).find((name) => name.endsWith(end)));
const builtAt = () => statSync(endingIn("whole.js")).ctimeMs;

/** As npm lays a dependency out: beside its own dependencies. */
beforeAll(() => {
  const home = scratchFolder();
  modules = join(home, "node_modules");
  const launcher = installCopy(join(modules, "git-skill"));
  rmSync(join(modules, "git-skill/node_modules"));
  for (const name of Object.keys(manifest.dependencies)) {
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(join(projectRoot, "node_modules", name), join(modules, name));
  }
  // esbuild is a quarter quicker with more memory.
  const env = { HOME: home, GOGC: "400" };
  run = (...args) => exec(process.execPath, [launcher, ...args], { env });
  succeeded(run("--version"));
});

/** Installs a release of the library behind "Did you mean", for which only one word is ever near. */
function installLibrary(folder, near) {
  rmSync(join(folder, LIBRARY), { recursive: true, force: true });
  mkdirSync(join(folder, LIBRARY), { recursive: true });
  writeFile(join(folder, LIBRARY, "package.json"), JSON.stringify({ name: LIBRARY }));
  const code = `exports.distance = (_, word) => (word === "${near}" ? 1 : 9);`;
  writeFile(join(folder, LIBRARY, "index.js"), code);
}

const DAMAGE = {
  emptied: () => Buffer.alloc(0),
  "cut short": (bytes) => bytes.subarray(0, bytes.length / 2),
  "changed in the middle": (bytes) => bytes.fill(0x20, bytes.length >> 1, (bytes.length >> 1) + 9),
};

test("a whole bundle is kept, even by a tool that resets modification times", () => {
  utimesSync(endingIn("whole.js"), 1, 1);
  const before = builtAt();
  succeeded(run("--version"));
  expect(builtAt()).toBe(before);
});

test.each(Object.keys(DAMAGE))("a code cache that was %s is started again", (how) => {
  const file = endingIn("version.cache");
  writeFileSync(file, DAMAGE[how](readFileSync(file)));
  expect(run("--version").output).toBe(`${manifest.version}\n`);
  // Before the checksum stands the number of runs that added to it.
  expect(readFileSync(file).at(-5)).toBe(1);
});

test("a code cache learns from its first runs, and then from each that goes further", () => {
  const runsAfter = (...args) => {
    run(...args);
    return readFileSync(endingIn("-help.cache")).at(-5);
  };
  expect([1, 2, 3, 4].map(() => runsAfter("help", "next"))).toEqual([1, 2, 3, 3]);
  expect([1, 2].map(() => runsAfter("help", "approve"))).toEqual([4, 4]);
});

test.each([
  ["whole.js", "cut short", ["--version"]],
  ["status.js", "changed in the middle", ["status", "--help"]],
  ["commander.js", "emptied", ["next", "--help"]],
  ["build.json", "cut short", ["--version"]],
])("%s is built again after it was %s", (name, how, args) => {
  const whole = readFileSync(endingIn(name));
  writeFileSync(endingIn(name), DAMAGE[how](Buffer.from(whole)));
  succeeded(run(...args));
  expect(readFileSync(endingIn(name)).equals(whole)).toBe(true);
});

test("the bundle follows a library that is updated in place, or installed nearer", () => {
  installLibrary(modules, "start");
  expect(run("xyz").stderr).toContain("Did you mean start?");
  // The script is as long as before, which is all that V8 asks of a code cache.
  installLibrary(join(modules, "git-skill/node_modules"), "check");
  expect(run("xyz").stderr).toContain("Did you mean check?");
  const stamps = readdirSync(cached(".")).map((name) => name.split("-")[0]);
  expect(new Set(stamps)).toEqual(new Set(["build.json", expect.any(String)]));
});

test("a command with a script of its own still explains itself and its mistakes", () => {
  expect(run("approve", "--help").output).toContain("Read what waits");
  expect(run("status", "--chnge").stderr).toContain("--chnge");
  expect(run("next-step").stderr).toContain('"next-step"');
});

test("the bundle's marked, whose expressions are lazy, reads as the library does", () => {
  const { source } = createRequire(import.meta.url)("../../bin/bundle.js").buildScript(
    projectRoot,
    "marked",
  );
  const bundled = { exports: {} };
  runInThisContext(source)(bundled);
  const marks = [
    "*",
    "**",
    "_",
    "__",
    "~",
    "~~",
    "\\",
    "`",
    "[",
    "](x)",
    "<b>",
    "é",
    "€",
    "«",
    "!",
    " ",
    "\n",
  ];
  const texts = fc
    .array(fc.constantFrom(...marks, "word"), { maxLength: 30 })
    .map((all) => all.join(""));
  const manual = readFileSync(join(projectRoot, "README.md"), "utf8");
  for (const text of [manual, ...fc.sample(texts, { seed: 1, numRuns: 1000 })])
    expect(JSON.stringify(bundled.exports.Lexer.lex(text))).toBe(JSON.stringify(Lexer.lex(text)));
});
