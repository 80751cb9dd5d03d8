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
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { succeeded } from "../support/repo.ts";
import { exec, projectRoot, scratchFolder, writeFile } from "../support/world.ts";
import { installCopy, manifest } from "./installed-copy.ts";

const LIBRARY = "fastest-levenshtein";
let modules;
let run;

const cached = (name) => join(modules, "git-skill/dist", name);
const builtAt = () => statSync(cached("bundle.js")).ctimeMs;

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
  run = (...args) => exec(process.execPath, [launcher, ...args], { env: { HOME: home } });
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
  utimesSync(cached("bundle.js"), 1, 1);
  const before = builtAt();
  succeeded(run("--version"));
  expect(builtAt()).toBe(before);
});

test.each(Object.keys(DAMAGE))("a code cache that was %s is started again", (how) => {
  const file = cached(readdirSync(cached(".")).find((name) => name.endsWith("version.cache")));
  writeFileSync(file, DAMAGE[how](readFileSync(file)));
  expect(run("--version").output).toBe(`${manifest.version}\n`);
  // Before the checksum stands the number of runs that added to it.
  expect(readFileSync(file).at(-5)).toBe(1);
});

test.each(["cut short", "changed in the middle"])("a bundle that was %s is built again", (how) => {
  const whole = readFileSync(cached("bundle.js"));
  writeFileSync(cached("bundle.js"), DAMAGE[how](Buffer.from(whole)));
  expect(run("--version").output).toBe(`${manifest.version}\n`);
  expect(readFileSync(cached("bundle.js")).equals(whole)).toBe(true);
});

test("the bundle follows a library that is updated in place, or installed nearer", () => {
  installLibrary(modules, "start");
  expect(run("xyz").stderr).toContain("Did you mean start?");
  // The script is as long as before, which is all that V8 asks of a code cache.
  installLibrary(join(modules, "git-skill/node_modules"), "check");
  expect(run("xyz").stderr).toContain("Did you mean check?");
  expect(readdirSync(cached("."))).toHaveLength(2);
});
