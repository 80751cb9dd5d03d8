// Builds lib/ and its libraries into one script. It runs on first use, because npm cannot
// run a build script during a global install from git.
const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");
const { default: Ajv } = require("ajv");
const { default: standaloneCode } = require("ajv/dist/standalone");

/** A record may be huge, and listing every fault in one could exhaust memory. Nobody mends those by hand. */
const RECORD_SCHEMA = /^(evidence|hunks|statement|receipt|request|state)\./;

/** Compiles the file schemas ahead of time: compiling one at run time costs more than Node's start-up. */
function precompileSchemas(/** @type {string} */ folder) {
  const names = fs.readdirSync(folder).filter((name) => name.endsWith(".schema.json"));
  const factories = names.map((name) => {
    const code = validatorCode(path.join(folder, name));
    return `${JSON.stringify(name)}: () => { const module = {}; ${code}; return module.exports; }`;
  });
  return `const PRECOMPILED_SCHEMAS = {${factories.join(",")}};`;
}

function validatorCode(/** @type {string} */ file) {
  const ajv = new Ajv({
    allErrors: !RECORD_SCHEMA.test(path.basename(file)),
    allowUnionTypes: true,
    validateSchema: false,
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
      /^.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path.resolve(packageFolder, input)) ?? [];
    if (!library || !name || library === packageFolder) continue;
    files.add(path.join(library, "package.json"));
    for (const place of placesSearched(name)) files.add(place);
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

/** @param {string} packageFolder @param {{ source: string, inputs: string[] }} more Goes into the entry. */
exports.bundle = (packageFolder, more = { source: "", inputs: [] }) => {
  const entry = `${precompileSchemas(path.join(packageFolder, "schemas"))}
    import { usePrecompiled } from "./store/parse/schemas.ts";
    usePrecompiled(PRECOMPILED_SCHEMAS);
    export * from "./entry.ts";
    ${more.source}`;
  const { outputFiles, metafile } = esbuild.buildSync({
    stdin: { contents: entry, resolveDir: path.join(packageFolder, "lib") },
    absWorkingDir: packageFolder,
    tsconfigRaw: { compilerOptions: { jsx: "react-jsx", jsxImportSource: "preact" } },
    bundle: true,
    write: false,
    metafile: true,
    minify: true,
    platform: "node",
    format: "cjs",
    target: "node20",
    mainFields: ["module", "main"],
    // Few commands need these, and every start pays for each byte of the bundle.
    external: ["ajv", "chokidar", "open", "simple-git", "smol-toml"],
    legalComments: "none",
    supported: { "dynamic-import": false },
    define: { "import.meta.dirname": "__dirname" },
    banner: { js: "(function (module, require, __dirname, BUILD_STAMP) {" },
    footer: { js: "})" },
  });
  return {
    source: toAscii(outputFiles[0]?.text ?? ""),
    dependencies: dependencyFiles(packageFolder, [...Object.keys(metafile.inputs), ...more.inputs]),
  };
};
