import { errorMessage } from "../../errors.ts";
import type { Plan, Scope, Spec } from "../../workflow/artifacts.ts";
import type { Artifact } from "../../workflow/change.ts";
import type { ArtifactDefinition } from "../../workflow/definition.ts";
import { digestOf } from "../../workflow/digest.ts";
import { isUnder, KIT } from "../../workflow/paths.ts";
import type { Policy } from "../../workflow/policy.ts";
import { readJson, readYaml } from "../parse/documents.ts";
import { LIMITS } from "../parse/limits.ts";
import { describeProblem, failed, fileFindings, type Parsed } from "../parse/parsed.ts";
import { pathsOfChecks, withSoundPatterns } from "../parse/patterns.ts";
import { compileSchema } from "../parse/schemas.ts";
import { type Blob, decodeText } from "../parse/text.ts";
import { parseEntry, type Source } from "./source.ts";

interface Content {
  value: unknown;
  digest: string;
}

/** The schema in `schemas/` for each kind that has one. */
export const ARTIFACT_SCHEMAS: Partial<Record<ArtifactDefinition["kind"], string>> = {
  spec: "design-spec",
  todo: "scope",
  scope: "scope",
  plan: "plan",
  review: "review",
};

const scopePatterns = ({ scope = [], checks }: Scope) => [...scope, ...pathsOfChecks(checks)];

/** Headings and comments alone are a template that nobody filled in. */
const saysAnything = (text: string) =>
  /^(?!#+(?: |$))[ \t]*\S/m.test(text.replace(/<!--[\s\S]*?(?:-->|$)/g, ""));

/** `meaning` is the part that an approval covers. */
function content<T>(
  parsed: Parsed<T>,
  meaning: (value: T) => unknown = (value) => value,
): Parsed<Content> {
  return parsed.problems
    ? parsed
    : { value: { value: parsed.value, digest: digestOf(meaning(parsed.value)) } };
}

const parsers: Record<
  Exclude<ArtifactDefinition["kind"], "json">,
  (blob: Blob) => Promise<Parsed<Content>>
> = {
  spec: async (blob) =>
    content(await readJson<Spec>(blob, "design-spec"), (spec) => ({
      ...spec,
      questions: undefined,
      $schema: undefined,
    })),
  review: async (blob) => content(await readJson(blob, "review")),
  scope: async (blob) =>
    content(withSoundPatterns(await readYaml<Scope>(blob, "scope"), scopePatterns)),
  async plan(blob) {
    const plan = withSoundPatterns(await readJson<Plan>(blob, "plan"), ({ tasks }) =>
      tasks.flatMap((task) => [
        ...(task.files ?? []),
        ...(task.produces ?? []),
        ...pathsOfChecks(task.verification),
      ]),
    );
    return content(plan, (value) => ({ ...value, bound_to: undefined }));
  },
  async todo(blob) {
    const text = decodeText(blob, LIMITS.textBytes);
    if (text.problems) return text;
    const parsed = withSoundPatterns(
      await (await import("../parse/todo.ts")).parseTodo(text.value),
      ({ todo }) => scopePatterns(todo),
    );
    return parsed.problems
      ? parsed
      : { value: { value: parsed.value.todo, digest: parsed.value.digest } };
  },
  async text(blob) {
    const text = decodeText(blob, LIMITS.jsonBytes);
    // Only whether it says anything is kept.
    return text.problems
      ? text
      : { value: { value: saysAnything(text.value), digest: digestOf(text.value.trim()) } };
  },
};

/** As for a TODO, neither a formatter nor a tick counts as an edit. */
async function parseMarkdown(blob: Blob): Promise<Parsed<Content>> {
  const text = decodeText(blob, LIMITS.textBytes);
  if (text.problems) return text;
  const digest = (await import("../parse/todo.ts")).markdownDigest(text.value);
  return digest.problems
    ? digest
    : { value: { value: saysAnything(text.value), digest: digest.value } };
}

/** `files` are those of the folder that the artifact lies in. A `text` artifact may be a folder of files. */
export async function readArtifact(
  source: Source,
  definition: ArtifactDefinition,
  folder: string,
  files: Record<string, string>,
  policy: Policy,
): Promise<Artifact> {
  const path = `${folder}/${definition.file}`;
  const names = Object.keys(files).filter((file) =>
    definition.kind === "text"
      ? isUnder(file, definition.file) && !file.endsWith("/.gitkeep")
      : file === definition.file,
  );
  const parts = await Promise.all(
    names.map((file) =>
      parseArtifact(source, { ...definition, file }, files[file] as string, policy),
    ),
  );
  const problems = parts.flatMap((part, index) =>
    fileFindings(`${folder}/${names[index]}`, part.problems),
  );
  if (problems.length > 0 || parts.length === 0) return { path, problems };
  if (names[0] === definition.file) return { path, problems, ...parts[0]?.value };
  const digest = digestOf(parts.map((part, index) => [names[index], part.value?.digest]));
  return { path, problems, digest, value: parts.every((part) => part.value?.value) };
}

function parseArtifact(
  source: Source,
  { kind, file, schema }: ArtifactDefinition,
  entry: string,
  policy: Policy,
): Promise<Parsed<Content>> {
  if (kind === "text" && file.endsWith(".md"))
    return parseEntry(source, "artifact-markdown", entry, parseMarkdown);
  if (kind !== "json") return parseEntry(source, `artifact-${kind}`, entry, parsers[kind]);

  const read = /\.ya?ml$/.test(file) ? readYaml : readJson;
  const schemaPath = `${KIT}/${schema}`;
  const schemaEntry = schema && policy.files[schemaPath];
  return parseEntry(source, `${schemaEntry}-${file}`, entry, async (blob) => {
    if (!schema) return content(await read(blob, undefined));
    if (!schemaEntry)
      return failed(`its schema, ${schemaPath}, is not part of the approved policy`);
    const validate = await readUserSchema(source, schemaEntry);
    return validate.problems
      ? {
          problems: validate.problems.map((problem) => ({
            text: `its schema is unusable: ${describeProblem(schemaPath, problem)}`,
          })),
        }
      : content(await read(blob, validate.value));
  });
}

export async function readUserSchema(
  source: Source,
  entry: string,
): Promise<Parsed<Awaited<ReturnType<typeof compileSchema>>>> {
  const schema = await parseEntry(source, "user-schema", entry, (blob) =>
    readJson<object>(blob, undefined),
  );
  if (schema.problems) return schema;
  return source.memo.inMemory(`compiled-${entry}`, () =>
    compileSchema(schema.value).then(
      (value) => ({ value }),
      (error) => failed(errorMessage(error)),
    ),
  );
}
