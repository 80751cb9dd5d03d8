import { errorMessage } from "../../errors.ts";
import type { Artifact } from "../../workflow/change.ts";
import type { ArtifactDefinition } from "../../workflow/definition.ts";
import { digestOf } from "../../workflow/digest.ts";
import type { Kind } from "../../workflow/kinds/kind.ts";
import { kindOf } from "../../workflow/kinds/registry.ts";
import { isUnder, KIT } from "../../workflow/paths.ts";
import type { Policy } from "../../workflow/policy.ts";
import { readJson, readYaml } from "../parse/documents.ts";
import { LIMITS } from "../parse/limits.ts";
import { describeProblem, failed, fileFindings, type Parsed } from "../parse/parsed.ts";
import { withSoundPatterns } from "../parse/patterns.ts";
import { pngSize } from "../parse/png.ts";
import { compileSchema } from "../parse/schemas.ts";
import { type Blob, decodeText } from "../parse/text.ts";
import { parseEntry, type Source } from "./source.ts";

interface Content {
  value: unknown;
  digest: string;
}

/** Headings and comments alone are a template that nobody filled in. */
const saysAnything = (text: string) =>
  /^(?!#+(?: |$))[ \t]*\S/m.test(text.replace(/<!--[\s\S]*?(?:-->|$)/g, ""));

function content(parsed: Parsed<unknown>, kind: Kind<unknown>): Parsed<Content> {
  if (parsed.problems) return parsed;
  const { value } = parsed;
  return { value: { value, digest: digestOf(kind.meaning ? kind.meaning(value) : value) } };
}

async function parseChecklist(blob: Blob): Promise<Parsed<Content>> {
  const text = decodeText(blob, LIMITS.textBytes);
  if (text.problems) return text;
  const { parseTodo } = await import("../parse/todo.ts");
  const parsed = await parseTodo(text.value);
  if (parsed.problems) return parsed;
  return { value: { value: parsed.value.todo, digest: parsed.value.digest } };
}

async function parsePlainText(blob: Blob): Promise<Parsed<Content>> {
  const text = decodeText(blob, LIMITS.jsonBytes);
  if (text.problems) return text;
  return { value: { value: saysAnything(text.value), digest: digestOf(text.value.trim()) } };
}

/** As for a TODO, neither a formatter nor a tick counts as an edit. */
async function parseMarkdown(blob: Blob): Promise<Parsed<Content>> {
  const text = decodeText(blob, LIMITS.textBytes);
  if (text.problems) return text;
  const { markdownDigest } = await import("../parse/todo.ts");
  const digest = markdownDigest(text.value);
  if (digest.problems) return digest;
  return { value: { value: saysAnything(text.value), digest: digest.value } };
}

function parseImage({ body, size }: Blob, file: string, entry: string): Parsed<Content> {
  if (size > LIMITS.jsonBytes)
    return failed(`it is larger than the limit of ${LIMITS.jsonBytes} bytes`);
  const { value, problems } = pngSize(Buffer.from(body));
  return problems
    ? { problems }
    : { value: { value: [{ file, ...value }], digest: digestOf(entry) } };
}

/** `files` are those of the folder that the artifact lies in. */
export async function readArtifact(
  source: Source,
  definition: ArtifactDefinition,
  folder: string,
  files: Record<string, string>,
  policy: Policy,
): Promise<Artifact> {
  const path = `${folder}/${definition.file}`;
  const names = Object.keys(files).filter((file) => isPartOf(definition, file));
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
  const value = kindOf(definition).joined?.(parts.map((part) => part.value?.value));
  return { path, problems, digest, value };
}

function isPartOf(definition: ArtifactDefinition, file: string): boolean {
  if (!kindOf(definition).joined) return file === definition.file;
  return isUnder(file, definition.file) && !file.endsWith("/.gitkeep");
}

function parseArtifact(
  source: Source,
  definition: ArtifactDefinition,
  entry: string,
  policy: Policy,
): Promise<Parsed<Content>> {
  const kind = kindOf(definition);
  const parseWith = (parse: (blob: Blob) => Promise<Parsed<Content>>, variant = "") =>
    parseEntry(source, `artifact-${definition.kind}${variant}`, entry, async (blob) =>
      withSoundPatterns(await parse(blob), ({ value }) => kind.patterns?.(value) ?? []),
    );

  switch (kind.syntax) {
    case "json":
      return parseWith(async (blob) => content(await readJson(blob, kind.schema), kind));
    case "yaml":
      return parseWith(async (blob) => content(await readYaml(blob, kind.schema), kind));
    case "checklist":
      return parseWith(parseChecklist);
    case "prose":
      if (definition.file.endsWith(".md")) return parseWith(parseMarkdown, "-markdown");
      return parseWith(parsePlainText);
    case "image":
      return parseWith(
        async (blob) => parseImage(blob, definition.file, entry),
        `-${digestOf(definition.file)}`,
      );
    case "data": {
      const schemaEntry = definition.schema && policy.files[`${KIT}/${definition.schema}`];
      return parseWith(
        async (blob) => content(await readData(source, blob, definition, schemaEntry), kind),
        `-${schemaEntry}-${definition.file}`,
      );
    }
  }
}

/** JSON or YAML, held to a schema of the user's. */
async function readData(
  source: Source,
  blob: Blob,
  { file, schema }: ArtifactDefinition,
  schemaEntry: string | undefined,
): Promise<Parsed<unknown>> {
  const read = /\.ya?ml$/.test(file) ? readYaml : readJson;
  if (!schema) return read(blob, undefined);

  const schemaPath = `${KIT}/${schema}`;
  if (!schemaEntry) return failed(`its schema, ${schemaPath}, is not part of the approved policy`);
  const validate = await readUserSchema(source, schemaEntry);
  if (!validate.problems) return read(blob, validate.value);
  const problems = validate.problems.map((problem) => ({
    text: `its schema is unusable: ${describeProblem(schemaPath, problem)}`,
  }));
  return { problems };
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
