// Builds lib/ and its libraries into a few scripts. It runs on first use, because npm cannot
// run a build script during a global install from git.
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");
const esbuild = require("esbuild");
const { default: Ajv } = require("ajv");
const { default: standaloneCode } = require("ajv/dist/standalone");

/**
 * The two hooks that run most, each with the imports that only other hooks reach.
 * @type {Record<string, string[]>}
 */
const OTHER_HOOKS = {
  "hook-pre-commit": ["../pre-receive.ts", "../ops/guard/push.ts", "../../agents/hooks/*"],
  "hook-pre-tool": [
    "../pre-receive.ts",
    "../git-hooks.ts",
    "../../agents/hooks/stop.ts",
    "../../agents/hooks/context.ts",
  ],
};
/** These run all day, so each gets a script without the other commands. */
const EVERYDAY = [
  "advance",
  "approve",
  "check",
  "next",
  "status",
  "why",
  ...Object.keys(OTHER_HOOKS),
];
/** Scripts that are loaded when required. A run that finds its facts remembered needs none. */
const PARTS = ["commander", "jsonc-parser", "marked", "schemas", "yaml"];
/** Few commands need these, so Node loads them as they are. */
const UNBUNDLED = ["ajv", "chokidar", "simple-git", "smol-toml"];

const LAZY_REGEXP = { inject: [path.join(__dirname, "lazy-regexp.mjs")] };

/** @type {Record<string, import("esbuild").BuildOptions>} */
const PART_OPTIONS = {
  marked: LAZY_REGEXP,
  schemas: LAZY_REGEXP,
  // Its build for Node looks at the environment for each token, to see whether to print it.
  yaml: { platform: "neutral" },
};

const EXPORT_ALL = 'export * from "./entry.ts";';
const EXPORT_MAIN = 'export { main } from "./cli/main.ts";';

const AJV_OPTIONS = { allowUnionTypes: true, validateSchema: false };

/** A record may be huge, and listing every fault in one could exhaust memory. Nobody mends those by hand. */
const RECORD_SCHEMA = /^(evidence|hunks|statement|receipt|request|state)\./;

/** Compiles the file schemas ahead of time: compiling one at run time costs more than Node's start-up. */
function precompileSchemas(/** @type {string} */ folder) {
  const names = fs.readdirSync(folder).filter((name) => name.endsWith(".schema.json"));
  const factories = names.map((name) => {
    const code = validatorCode(path.join(folder, name));
    return `${JSON.stringify(name)}: () => { const module = {}; ${code}; return module.exports; }`;
  });
  return `module.exports.validators = {${factories.join(",")}};`;
}

/**
 * The program's own reader of YAML.
 * @param {string} packageFolder
 * @returns {typeof import("../lib/store/parse/yaml.ts", { with: { "resolution-mode": "import" } })}
 */
function yamlReader(packageFolder) {
  const options = { ...PART_OPTIONS.yaml, external: ["node:*"] };
  const { source } = build(packageFolder, 'export * from "./store/parse/yaml.ts";', options);
  const bundled = { exports: /** @type {never} */ ({}) };
  vm.runInThisContext(source)(bundled, require);
  return bundled.exports;
}

/** Parsing a workflow is the longest step of an approval, and most are still as this package ships them. */
function preparseWorkflows(/** @type {string} */ packageFolder) {
  const { parseYaml } = yamlReader(packageFolder);
  const folder = path.join(packageFolder, ".skill", "workflows");
  // A copy that only verifies has no kit.
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  const schemaFile = path.join(packageFolder, "schemas", "workflow.schema.json");
  const isValid = new Ajv(AJV_OPTIONS).compile(JSON.parse(fs.readFileSync(schemaFile, "utf8")));
  const pairs = names.flatMap((name) => {
    const text = fs.readFileSync(path.join(folder, name), "utf8");
    const document = parseYaml(text).value;
    return document && isValid(document.value) ? [[text, JSON.stringify(document.value)]] : [];
  });
  return `module.exports.workflows = new Map(${JSON.stringify(pairs)});`;
}

function validatorCode(/** @type {string} */ file) {
  const ajv = new Ajv({
    ...AJV_OPTIONS,
    allErrors: !RECORD_SCHEMA.test(path.basename(file)),
    code: { source: true },
  });
  const validate = ajv.compile(JSON.parse(fs.readFileSync(file, "utf8")));
  // Its small run-time helpers are bundled, although ajv itself is not.
  return standaloneCode(ajv, validate).replace(
    /require\("(ajv\/[^"]+)"\)/g,
    (_, helper) => `require(${JSON.stringify(require.resolve(helper))})`,
  );
}

/**
 * The package.json of each library in the bundle, which every update replaces.
 * @param {string} packageFolder @param {string[]} inputs
 */
function dependencyFiles(packageFolder, inputs) {
  const files = new Set();
  for (const input of inputs) {
    const [library, name] =
      /^.*node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/.exec(path.resolve(packageFolder, input)) ??
      [];
    if (!library || !name || library === packageFolder) continue;
    const [own, places] = [path.join(library, "package.json"), placesSearched(name)];
    const found = places.at(-1);
    if (!found || fs.realpathSync(found) !== own) files.add(own);
    for (const place of places) files.add(place);
  }
  return [...files];
}

/** An update can leave a library as it is, and put another version or a link where Node looks first. */
function placesSearched(/** @type {string} */ name) {
  const places = [];
  for (const folder of require.resolve.paths(name) ?? []) {
    if (path.dirname(folder) === __dirname) continue;
    const file = path.join(folder, name, "package.json");
    // Every start looks at each place, and one missing folder stands for all that it could hold.
    places.push(fs.existsSync(folder) ? file : folder);
    if (fs.existsSync(file)) return places;
  }
  return [];
}

/** The loader reads the script as Latin-1, which is faster; esbuild leaves regular expressions unescaped. */
function toAscii(/** @type {string} */ script) {
  return script.replace(
    /[\u0080-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/**
 * @param {string} packageFolder @param {string} entry
 * @param {import("esbuild").BuildOptions} [options]
 */
function build(packageFolder, entry, options) {
  const { outputFiles, metafile } = esbuild.buildSync({
    stdin: { contents: entry, resolveDir: path.join(packageFolder, "lib") },
    absWorkingDir: packageFolder,
    tsconfigRaw: {},
    jsx: "automatic",
    jsxImportSource: "preact",
    bundle: true,
    minify: true,
    platform: "node",
    format: "cjs",
    target: "node20",
    mainFields: ["module", "main"],
    legalComments: "none",
    supported: { "dynamic-import": false },
    define: { "import.meta.dirname": "__dirname" },
    banner: { js: "(function (module, require, __dirname, BUILD_STAMP) {" },
    footer: { js: "})" },
    ...options,
    write: false,
    metafile: true,
  });
  return {
    source: toAscii(outputFiles[0]?.text ?? ""),
    dependencies: dependencyFiles(packageFolder, Object.keys(metafile.inputs)),
  };
}

/**
 * lib/ with its small libraries.
 * @param {string} packageFolder @param {string} exports @param {string[]} leftOut
 */
function buildProgram(packageFolder, exports, leftOut = []) {
  const entry = `import { usePrecompiled } from "./store/parse/schemas.ts";
    usePrecompiled(() => require("schemas"));
    ${exports}`;
  return build(packageFolder, entry, {
    alias: Object.fromEntries(PARTS.map((name) => [name, `part:${name}`])),
    external: ["part:*", ...UNBUNDLED, ...leftOut],
  });
}

/**
 * The imports that an everyday script never reaches, as the source spells them.
 * @param {string} packageFolder @param {string} name
 */
function unreachedFrom(packageFolder, name) {
  const [command] = name.split("-");
  const others = fs
    .readdirSync(path.join(packageFolder, "lib", "cli", "commands"))
    .filter((file) => file !== `${command}.ts`);
  return [...others.map((file) => `./commands/${file}`), ...(OTHER_HOOKS[name] ?? [])];
}

/** @param {string} packageFolder @param {string} name */
function buildScript(packageFolder, name) {
  if (name === "whole") return buildProgram(packageFolder, EXPORT_ALL);
  if (EVERYDAY.includes(name))
    return buildProgram(packageFolder, EXPORT_MAIN, unreachedFrom(packageFolder, name));
  const entry =
    name === "schemas"
      ? precompileSchemas(path.join(packageFolder, "schemas")) + preparseWorkflows(packageFolder)
      : `module.exports = require(${JSON.stringify(name)});`;
  return build(packageFolder, entry, PART_OPTIONS[name]);
}

/** Every script by name, and the files that change when a library in one does. */
function buildAll(/** @type {string} */ packageFolder) {
  /** @type {Record<string, string>} */
  const scripts = {};
  const files = new Set();
  for (const name of ["whole", ...EVERYDAY, ...PARTS]) {
    const { source, dependencies } = buildScript(packageFolder, name);
    scripts[name] = source;
    for (const file of dependencies) files.add(file);
  }
  return { scripts, dependencies: [...files], everyday: EVERYDAY };
}

/** @param {string} packageFolder @param {{ source: string, inputs: string[] }} more Goes into the entry. */
function bundle(packageFolder, more) {
  const { source, dependencies } = buildProgram(packageFolder, EXPORT_ALL + more.source);
  dependencies.push(...dependencyFiles(packageFolder, more.inputs));
  return { source, dependencies };
}

module.exports = { buildAll, buildScript, bundle };
