import type { ArtifactKind, Workflow } from "../definition.ts";

/** An artifact's place in its workflow. */
export interface Placed {
  file: string;
  workflow: Workflow;
}

/** All that sets one kind of artifact apart. */
export interface Kind<Value> {
  /** Which reader in `lib/store/read/artifact.ts` parses it. */
  syntax: "json" | "yaml" | "checklist" | "data" | "prose" | "image";
  /** Its schema in `schemas/`. */
  schema?: string;
  /** The path patterns that it holds, whose limits a schema cannot state. */
  patterns?(value: Value): string[];
  /** The part of a JSON or YAML file that its digest covers; all of it by default. */
  meaning?(value: Value): unknown;
  /** What `start` writes: valid, so that it can be committed, and incomplete, so that it opens nothing. */
  template?(placed: Placed, request?: string): string;
  /** What it lacks to be complete, each as the rest of a sentence that starts with its path. */
  gaps?(value: Value, placed: Placed): string[];
  /** The texts that must say something, and so may not be a bare placeholder. */
  statements?(value: Value): unknown[];
  /** It may be a folder of files, whose value this gives. */
  joined?(parts: Value[]): Value;

  /** A workflow may have more than one. */
  repeatable?: boolean;
  /** A kind that a workflow must produce before it. */
  needs?: ArtifactKind;
  /** It gives `scope` and `checks`. */
  setsScope?: boolean;
  /** A gate may approve one part of it, as `file#category`. */
  hasCategories?: boolean;
  /** A plan is made from it, and is outdated when it changes. */
  bindsPlan?: boolean;
  /** A signer sees its fields as an outline, in place of its text. */
  outlined?: boolean;
}

export function jsonTemplate(schema: string, fields: object): string {
  const document = { $schema: `../../schemas/${schema}.schema.json`, schema_version: 1, ...fields };
  return `${JSON.stringify(document, null, 2)}\n`;
}
