// What the bundle exports.

export { main } from "./cli/main.ts";
export * as library from "./library.ts";
