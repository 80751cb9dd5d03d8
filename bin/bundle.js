// Builds lib/ and its libraries into one script. It runs on first use, because npm cannot
// run a build script during a global install from git.
const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");
const { default: Ajv } = require("ajv");
const { default: standaloneCode } = require("ajv/dist/standalone");

/** Compiles the file schemas ahead of time: compiling one at run time costs more than Node's start-up. */
function precompileSchemas(/** @type {string} */ folder) {
  const names = fs.readdirSync(folder).filter((name) => name.endsWith(".schema.json"));
  const schemas = names.map((name) => JSON.parse(fs.readFileSync(path.join(folder, name), "utf8")));
  const factories = names.map((name, index) => {
    // A record may be huge, and listing every fault in one could exhaust memory. Nobody mends those by hand.
    const allErrors = !/^(evidence|statement|receipt|request|state)\./.test(name);
    const ajv = new Ajv({
      allErrors,
      allowUnionTypes: true,
      validateSchema: false,
      code: { source: true },
    });
    // Its small run-time helpers are bundled, although ajv itself is not.
    const code = standaloneCode(ajv, ajv.compile(schemas[index])).replace(
      /require\("(ajv\/[^"]+)"\)/g,
      (_, helper) => `require(${JSON.stringify(require.resolve(helper))})`,
    );
    return `${JSON.stringify(name)}: () => { const module = {}; ${code}; return module.exports; }`;
  });
  return `const PRECOMPILED_SCHEMAS = {${factories.join(",")}};`;
}

exports.bundle = (/** @type {string} */ root) => {
  const entry = `${precompileSchemas(path.join(root, "schemas"))}
    import { usePrecompiled } from "./store/parse/schemas.ts";
    usePrecompiled(PRECOMPILED_SCHEMAS);
    export * from "./entry.ts";`;
  const { outputFiles } = esbuild.buildSync({
    stdin: { contents: entry, resolveDir: path.join(root, "lib") },
    absWorkingDir: root,
    tsconfigRaw: {},
    bundle: true,
    write: false,
    minify: true,
    platform: "node",
    format: "cjs",
    target: "node20",
    mainFields: ["module", "main"],
    // Few commands need these, and every start pays for each byte of the bundle.
    external: ["ajv", "chokidar", "simple-git", "smol-toml"],
    legalComments: "none",
    supported: { "dynamic-import": false },
    define: { "import.meta.dirname": "__dirname" },
    banner: { js: "(function (module, require, __dirname, BUILD_STAMP) {" },
    footer: { js: "})" },
  });
  // The loader reads the script as Latin-1, which is faster; esbuild leaves regular expressions unescaped.
  const ascii = outputFiles[0]?.text.replace(
    /[\u0080-\uffff]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return Buffer.from(ascii ?? "", "latin1");
};
