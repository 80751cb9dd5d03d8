// What the bundle exports.
export { main } from "./cli/main.ts";
