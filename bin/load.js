// Loads lib/ as one bundle, built on first use, with a V8 code cache for each command.
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const root = path.dirname(__dirname);
const WARM_UP_RUNS = 3;

/** Loading node:crypto takes a tenth of a hook's time, and a hook that finds its facts cached never calls it. */
const lazyCrypto = new Proxy(
  {},
  { get: (_, name) => Reflect.get(process.getBuiltinModule("node:crypto"), name) },
);
const bundleRequire = (/** @type {string} */ id) =>
  id === "node:crypto" ? lazyCrypto : require(id);

/** Changes whenever the sources do. An installed copy only changes by being installed again. */
function sourceStamp() {
  let stamp = fs.statSync(__filename).ctimeMs;
  const visit = (/** @type {string} */ folder) => {
    for (const name of fs.readdirSync(folder)) {
      if (name.includes(".")) stamp += fs.statSync(`${folder}/${name}`).ctimeMs % 1e9;
      else visit(`${folder}/${name}`);
    }
  };
  if (fs.existsSync(`${root}/tsconfig.json`))
    for (const folder of ["lib", "schemas"]) visit(`${root}/${folder}`);
  return Math.round(stamp).toString(36);
}

/** The package folder comes first; the user's cache serves an install that they cannot write to. */
function* cacheFolders() {
  yield path.join(root, "dist");
  const caches = process.env.XDG_CACHE_HOME || path.join(require("node:os").homedir(), ".cache");
  yield path.join(caches, "git-skill", root.replace(/\W+/g, "-").slice(-200));
}

/** @param {string} name */
function readCached(name) {
  for (const folder of cacheFolders()) {
    try {
      return fs.readFileSync(path.join(folder, name));
    } catch {
      // Not there: try the next folder.
    }
  }
}

/** @param {string} stamp @param {string} name @param {Buffer} bytes */
function writeCached(stamp, name, bytes) {
  for (const folder of cacheFolders()) {
    const temporary = path.join(folder, `${name}.${process.pid}`);
    try {
      fs.mkdirSync(folder, { recursive: true });
      fs.writeFileSync(temporary, bytes);
      fs.renameSync(temporary, path.join(folder, name));
      for (const other of fs.readdirSync(folder)) {
        if (!other.startsWith(stamp)) fs.rmSync(path.join(folder, other), { force: true });
      }
      return;
    } catch {
      // Read-only or full: try the next folder, or do without a cache.
      if (fs.existsSync(temporary)) fs.unlinkSync(temporary);
    }
  }
}

/**
 * @param {string | undefined} use Names the code cache, so that a command loads only the code it ran before.
 * @returns {typeof import("../lib/entry.ts", { with: { "resolution-mode": "import" } })}
 */
exports.load = (use) => {
  const stamp = sourceStamp();
  let source = readCached(`${stamp}.js`);
  if (!source) {
    source = require("./bundle.js").bundle(root);
    writeCached(stamp, `${stamp}.js`, source);
  }

  // A cache holds the functions that have run so far, and its last byte counts the runs that added to it.
  const cacheName = `${stamp}-${process.version}-${/^[a-z-]{1,40}$/.test(use ?? "") ? use : "other"}.cache`;
  const cache = readCached(cacheName);
  const script = new vm.Script(source.toString("latin1"), {
    filename: path.join(root, "dist", "bundle.js"),
    cachedData: cache?.subarray(0, -1),
  });
  const runs = script.cachedDataRejected ? 0 : (cache?.at(-1) ?? 0);
  if (runs < WARM_UP_RUNS) {
    process.once("exit", (code) => {
      const counted = Buffer.of(runs + (code === 0 ? 1 : 0));
      if (code === 0 || !cache)
        writeCached(stamp, cacheName, Buffer.concat([script.createCachedData(), counted]));
    });
  }

  const bundled = { exports: /** @type {never} */ ({}) };
  script.runInThisContext()(bundled, bundleRequire, path.join(root, "lib"), stamp);
  return bundled.exports;
};
