import type { Kind } from "./kind.ts";

/** JSON or YAML, held to the schema that the workflow names for it. */
export const json: Kind<unknown> = { syntax: "data", repeatable: true };
