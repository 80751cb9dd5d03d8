// Derives the types of the files in .skill/ from their schemas.
import { compile, type JSONSchema } from "json-schema-to-typescript";
import { readSchema } from "../store/parse/schemas.ts";

export const GENERATED = "lib/workflow/generated";

/** For each schema in schemas/, the types to name, each with the way to it: `a.b[]` is an item of the list b in a. */
const TYPES: Record<string, Record<string, string>> = {
  "design-spec": { Spec: "", Question: "questions[]" },
  scope: { Scope: "" },
  plan: { Plan: "", Task: "tasks[]" },
  review: { Review: "", ReviewFinding: "findings[]" },
  request: { ScopeRequest: "" },
  state: { State: "", JournalEntry: "journal[]" },
  evidence: { EvidenceFile: "", Run: "runs[]", Trials: "trials", Trial: "trials.old_tests" },
  workflow: {
    Workflow: "",
    Stage: "stages[]",
    ArtifactDefinition: "stages[].artifacts[]",
    Gate: "stages[].gates[]",
  },
  policy: { PolicyFile: "" },
  receipt: { Receipt: "" },
  statement: { Statement: "" },
  hunks: { HunksFile: "" },
};

/** The text of every generated file, by its path. */
export async function fileTypes(): Promise<Record<string, string>> {
  const files: Record<string, string> = {};
  for (const [name, types] of Object.entries(TYPES)) {
    const schema = shapeOf(readSchema(name));
    for (const [type, way] of Object.entries(types)) partAt(schema, way).title = type;
    files[`${GENERATED}/${name}.ts`] = await compile(schema, name, {
      bannerComment: `// Generated from schemas/${name}.schema.json by npm run types. Do not edit.`,
      additionalProperties: false,
      ignoreMinAndMaxItems: true,
      style: { printWidth: 100, bracketSpacing: true },
    });
  }
  return files;
}

/** The schema as the compiler needs it. */
export function shapeOf(schema: object): JSONSchema {
  return JSON.parse(JSON.stringify(schema), (keyword, value) => {
    // Our titles are phrases for error messages, and it would take them for the names of types.
    if (keyword === "title" && typeof value === "string") return undefined;
    // It would take a value that has only a description for an object.
    const isAnything = typeof value?.description === "string" && Object.keys(value).length === 1;
    return isAnything ? { ...value, tsType: "unknown" } : value;
  });
}

export function partAt(schema: JSONSchema, way: string): JSONSchema {
  let part = schema;
  for (const step of way.match(/\[\]|[^.[]+/g) ?? []) {
    const inner = step === "[]" ? part.items : part.properties?.[step];
    if (!inner) throw new Error(`${schema.$id} has no ${way}.`);
    part = inner as JSONSchema;
  }
  return part;
}
