// Builds the program with lib/web in it, for the commands that make a page.
exports.bundle = (/** @type {string} */ packageFolder) =>
  require("./bundle.js").bundle(packageFolder, {
    source: 'export * as web from "./web/entry.ts";',
    inputs: [],
  });
