// Loads lib/ as a few bundled scripts, built on first use, with a V8 code cache for each command.
// Every start runs this file, so it stays one file.
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const packageFolder = path.dirname(__dirname);
const BUILD = "build.json";
/** How a script asks for another. */
const PART = "part:";
const WARM_UP_RUNS = 3;
const MOST_LEARNING_RUNS = 20;
const CHECKSUM_BYTES = 4;

/**
 * @typedef {object} Build
 * @property {string} stamp What `stampOf` gave when it was built.
 * @property {string[]} dependencies The files that change when a bundled library does.
 * @property {string[]} everyday The commands and hooks that have a script of their own.
 */

/** @typedef {{ stamp: string, source: string }} Script */

/** Any write, replacement or reinstall gives a file a new change time. */
function changeTime(/** @type {string} */ file) {
  try {
    return fs.statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0;
  } catch {
    // Node would not load a library from a folder that cannot be searched, either.
    return 0;
  }
}

/** @returns {string[]} */
function filesUnder(/** @type {string} */ folder) {
  return fs
    .readdirSync(folder)
    .flatMap((name) =>
      name.includes(".") ? `${folder}/${name}` : filesUnder(`${folder}/${name}`),
    );
}

/** An installed copy only changes by being installed again. In a checkout, any source file can. */
function ownFiles() {
  if (!fs.existsSync(`${packageFolder}/tsconfig.json`)) return [__filename];
  return ["bin", "lib", "schemas"].flatMap((folder) => filesUnder(`${packageFolder}/${folder}`));
}

/** Changes whenever one of the files does. */
function stampOf(/** @type {string[]} */ files) {
  let sum = 0;
  for (const file of files) sum += Math.round(changeTime(file) * 1000) % 1e12;
  return sum.toString(36);
}

/** The package folder comes first; the user's cache serves an install that they cannot write to. */
function* cacheFolders() {
  yield `${packageFolder}/dist`;
  const caches = process.env.XDG_CACHE_HOME || path.join(require("node:os").homedir(), ".cache");
  yield path.join(caches, "git-skill", packageFolder.replace(/\W+/g, "-").slice(-200));
}

/** @param {Buffer} content */
function checksumOf(content) {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32BE(require("node:zlib").crc32(content));
  return checksum;
}

/**
 * Checking the sum would add a twentieth to a hook's time. So a file that has reached the disk whole
 * is sealed: its modification time is set to its size, which any later write undoes.
 * @param {string} file @param {Buffer} content
 */
function writeSealed(file, content) {
  const bytes = Buffer.concat([content, checksumOf(content)]);
  fs.writeFileSync(file, bytes, { flush: true });
  fs.utimesSync(file, new Date(), bytes.length);
}

/** V8 does not check a code cache, and a damaged one crashes it. */
function readIfWhole(/** @type {string} */ file) {
  try {
    const bytes = fs.readFileSync(file);
    const content = bytes.subarray(0, -CHECKSUM_BYTES);
    if (content.length === 0) return undefined;
    const sealed = fs.statSync(file).mtimeMs === bytes.length * 1000;
    if (sealed || checksumOf(content).equals(bytes.subarray(content.length))) return content;
  } catch {
    // Missing or unreadable.
  }
  return undefined;
}

function* cachedCopies(/** @type {string} */ name) {
  for (const folder of cacheFolders()) {
    const content = readIfWhole(`${folder}/${name}`);
    if (content) yield content;
  }
}

/** @param {string} stamp @param {string} name @param {Buffer} content */
function writeCached(stamp, name, content) {
  for (const folder of cacheFolders()) {
    const temporary = `${folder}/${stamp}-${process.pid}.tmp`;
    try {
      fs.mkdirSync(folder, { recursive: true });
      writeSealed(temporary, content);
      fs.renameSync(temporary, `${folder}/${name}`);
      removeOtherBuilds(folder, stamp);
      return;
    } catch {
      // Read-only or full: try the next folder, or do without a cache.
      if (fs.existsSync(temporary)) fs.unlinkSync(temporary);
    }
  }
}

/** @param {string} folder @param {string} stamp */
function removeOtherBuilds(folder, stamp) {
  for (const name of fs.readdirSync(folder)) {
    if (name !== BUILD && !name.startsWith(`${stamp}-`))
      fs.rmSync(`${folder}/${name}`, { force: true });
  }
}

const scriptFile = (/** @type {string} */ stamp, /** @type {string} */ name) =>
  `${stamp}-${name}.js`;

/**
 * The scripts that this process has built. There may be nowhere to keep them.
 * @type {Record<string, string>}
 */
let justBuilt = {};

/**
 * Builds every script, unless that was done for these very sources and libraries.
 * @returns {Build}
 */
function currentBuild() {
  const own = stampOf(ownFiles());
  const stampWith = (/** @type {string[]} */ dependencies) => `${own}.${stampOf(dependencies)}`;
  for (const content of cachedCopies(BUILD)) {
    const build = JSON.parse(content.toString());
    if (build.stamp === stampWith(build.dependencies)) return build;
  }

  const { scripts, dependencies, everyday } = require("./bundle.js").buildAll(packageFolder);
  const stamp = stampWith(dependencies);
  for (const [name, source] of Object.entries(scripts))
    writeCached(stamp, scriptFile(stamp, name), Buffer.from(source));
  const build = { stamp, dependencies, everyday };
  writeCached(stamp, BUILD, Buffer.from(JSON.stringify(build)));
  justBuilt = scripts;
  return build;
}

/** @param {string} stamp @param {string} name @returns {Script} */
function scriptNamed(stamp, name) {
  if (justBuilt[name]) return { stamp, source: justBuilt[name] };
  const [content] = cachedCopies(scriptFile(stamp, name));
  if (content) return { stamp, source: content.toString("latin1") };

  const { source } = require("./bundle.js").buildScript(packageFolder, name);
  writeCached(stamp, scriptFile(stamp, name), Buffer.from(source));
  return { stamp, source };
}

/**
 * The same program with lib/web added, so that no other command pays for the page. Its files carry the stamp
 * of the usual build, and go when that does.
 * @returns {[Script, string]} With the name for its code cache.
 */
function webBuild() {
  const { stamp } = currentBuild();
  const name = scriptFile(stamp, "web");
  for (const content of cachedCopies(name)) {
    // Its first line says what it was built from.
    const start = content.indexOf("\n") + 1;
    const { libraries, dependencies } = JSON.parse(content.toString("utf8", 0, start));
    if (libraries === stampOf(dependencies))
      return [{ stamp, source: content.toString("latin1", start) }, `web-${libraries}`];
  }

  const { source, dependencies } = require("./bundle-web.js").bundle(packageFolder);
  const libraries = stampOf(dependencies);
  writeCached(
    stamp,
    name,
    Buffer.from(`${JSON.stringify({ libraries, dependencies })}\n${source}`),
  );
  return [{ stamp, source }, `web-${libraries}`];
}

/**
 * How far into the program this run has gone: every bundled file asks for Node's modules as it starts.
 * Approving a result, for one, goes further than approving a TODO.
 */
let reach = 0;

/** A cache holds the functions that have run so far. Then comes the reach of each run that added to it, and their number. */
function splitCache(/** @type {Buffer | undefined} */ cache) {
  const end = -1 - (cache?.at(-1) ?? 0);
  return { code: cache?.subarray(0, end), reaches: [...(cache?.subarray(end, -1) ?? [])] };
}

/** @param {Script} script @param {string} use */
function compile({ stamp, source }, use) {
  const cacheName = `${stamp}-${process.version}-${use}.cache`;
  const [cache] = cachedCopies(cacheName);
  const { code, reaches } = splitCache(cache);
  const script = new vm.Script(source, {
    filename: `${packageFolder}/dist/bundle.js`,
    cachedData: code,
  });

  const known = script.cachedDataRejected ? [] : reaches;
  // Each script adds a listener, and Node would warn at the eleventh.
  process.setMaxListeners(process.getMaxListeners() + 1);
  process.once("exit", (exitCode) => {
    const isNews = known.length < WARM_UP_RUNS || !known.includes(reach % 256);
    // A failed run may have stopped early, so it does not count.
    if (!isNews || known.length >= MOST_LEARNING_RUNS || (exitCode !== 0 && cache)) return;
    const runs = exitCode === 0 ? [...known, reach] : known;
    const content = [script.createCachedData(), Buffer.of(...runs, runs.length)];
    writeCached(stamp, cacheName, Buffer.concat(content));
  });
  return script;
}

/** @param {string} id */
function loadedOnUse(id) {
  /** @type {Record<string | symbol, unknown> | undefined} */
  let loaded;
  const get = (/** @type {object} */ _, /** @type {string | symbol} */ name) => {
    loaded ??= require(id);
    return loaded?.[name];
  };
  return new Proxy({}, { get });
}

/** Each takes up to a tenth of a hook's time to load, and is imported by files that seldom call it. */
const SLOW_TO_LOAD = [
  "node:child_process",
  "node:crypto",
  "node:fs/promises",
  "node:module",
  "node:os",
  "node:zlib",
];

/** Each bundled file asks for Node's modules again, so the answers are kept. */
const required = new Map(SLOW_TO_LOAD.map((id) => [id, loadedOnUse(id)]));

/** @param {Script} script @param {string} use */
function run(script, use) {
  const runPart = (/** @type {string} */ name) =>
    run(scriptNamed(script.stamp, name), `${use}+${name}`);
  const bundleRequire = (/** @type {string} */ id) => {
    reach++;
    if (!required.has(id))
      required.set(id, id.startsWith(PART) ? runPart(id.slice(PART.length)) : require(id));
    return required.get(id);
  };

  const bundled = { exports: /** @type {never} */ ({}) };
  const start = compile(script, use).runInThisContext();
  start(bundled, bundleRequire, path.join(packageFolder, "lib"), script.stamp);
  return bundled.exports;
}

/**
 * @param {string | undefined} use Names the code cache, so that a command loads only the code it ran before.
 * @returns {typeof import("../lib/entry.ts", { with: { "resolution-mode": "import" } })}
 */
exports.load = (use = "") => {
  const { stamp, everyday } = currentBuild();
  if (everyday.includes(use)) return run(scriptNamed(stamp, use), use);
  return run(scriptNamed(stamp, "whole"), /^[a-z-]{1,40}$/.test(use) ? use : "other");
};

/** @type {ReturnType<typeof exports.load> | undefined} */
let withWeb;

/** All that `load` gives, and lib/web/entry.ts as `web`. */
exports.loadWithWeb = (use = "other") => {
  if (withWeb) return withWeb;
  const [script, name] = webBuild();
  withWeb = run(script, `${name}-${use}`);
  return withWeb;
};
