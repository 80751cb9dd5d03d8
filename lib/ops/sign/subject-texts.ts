import { entryAt, folderId, listFiles } from "../../git/trees.ts";
import type { Reader } from "../../store/read/reader.ts";
import type { ChangeGrant } from "../../workflow/approval.ts";
import type { Spec } from "../../workflow/artifacts.ts";
import { artifactValue, type Change } from "../../workflow/change.ts";
import { artifactsOf, categoriesOf, splitSubject } from "../../workflow/definition.ts";
import { kindOf } from "../../workflow/kinds/registry.ts";
import { oidOf } from "../../workflow/manifest.ts";
import { PREVIEWS, SHARED_PART, specPart } from "../../workflow/subjects.ts";
import { screenshotLine } from "./describe-review.ts";

export const SCREENSHOTS_KEY = "#screenshots";
export const PREVIEWS_KEY = "#previews";
const REASON_KEY = "#reason";

const TITLES = new Map([
  [SHARED_PART, "For every category"],
  [SCREENSHOTS_KEY, "Screenshots: open them before you sign"],
  [PREVIEWS_KEY, "Previews: open them before you sign"],
  [REASON_KEY, "Why"],
]);

export const titleOfText = (key: string) => TITLES.get(key) ?? key;

/** What a grant covers. Each text's key is its file, its category, or one of those above. */
export async function subjectTexts(
  reader: Reader,
  change: Change,
  tree: string | undefined,
  grant: ChangeGrant,
): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  const previews: string[] = [];
  for (const subject of Object.keys(grant.subjects ?? {})) {
    const { file, category } = splitSubject(subject);
    const artifact = change.artifacts[file];
    const definition = artifactsOf(change.workflow).find((one) => one.file === file);
    if (subject.startsWith(PREVIEWS)) {
      const blob = oidOf(change.files[subject] ?? "");
      previews.push(`${change.folder}/${subject} (${blob.slice(0, 8)})`);
    } else if (!artifact || !definition) {
      texts.set(REASON_KEY, change.requests[grant.gate]?.reason ?? "");
    } else if (category) {
      const categories = categoriesOf(change.workflow, file);
      const part = specPart((artifact.value ?? {}) as Spec, categories, category);
      texts.set(category, outline(soleSelection(part) ?? part));
    } else if (definition.kind === "screenshots") {
      const lines = (artifactValue(change, "screenshots") ?? []).map((picture) => {
        const blob = oidOf(change.files[picture.file] ?? "");
        return `${screenshotLine(change, picture)} ${blob.slice(0, 8)}`;
      });
      texts.set(SCREENSHOTS_KEY, lines.join("\n"));
    } else if (kindOf(definition).outlined) {
      const meaning = kindOf(definition).meaning?.(artifact.value) ?? artifact.value;
      texts.set(
        file,
        outline({ ...(meaning as object), $schema: undefined, schema_version: undefined }),
      );
    } else {
      for (const [name, text] of await fileTexts(reader, tree, artifact.path, file))
        texts.set(name, text);
    }
  }
  if (previews.length > 0) texts.set(PREVIEWS_KEY, previews.join("\n"));
  return texts;
}

/** The text of a file, or of each file in a folder, by a title that starts with `name`. */
async function fileTexts(
  { objects }: Reader,
  tree: string | undefined,
  path: string,
  name: string,
): Promise<[string, string][]> {
  const entry = await entryAt(objects, tree, path);
  if (!entry) return [];
  const textOf = async (file: string) => {
    const { body } = await objects.require(oidOf(file));
    return body
      .toString()
      .replace(/^\uFEFF/, "")
      .trim();
  };
  const folder = folderId(entry);
  if (!folder) return [[name, await textOf(entry)]];
  const files = Object.entries(await listFiles(objects, folder));
  return Promise.all(files.map(async ([inner, file]) => [`${name}/${inner}`, await textOf(file)]));
}

/** A decision that holds nothing but what was selected needs no label. */
function soleSelection(part: unknown): unknown {
  const { selected, ...rest } = (part ?? {}) as { selected?: unknown };
  return Object.keys(rest).length === 0 ? selected : undefined;
}

/** JSON as indented lines. */
export function outline(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value ?? "nothing");
  const indented = (inner: unknown) => outline(inner).replaceAll("\n", "\n  ");
  const isBlock = (inner: unknown) =>
    typeof inner === "object" && inner !== null && Object.keys(inner).length > 0;
  const lines = Array.isArray(value)
    ? value.map((inner) => `- ${indented(inner)}`)
    : Object.entries(value).flatMap(([key, inner]) =>
        inner === undefined ? [] : [`${key}:${isBlock(inner) ? "\n  " : " "}${indented(inner)}`],
      );
  return lines.join("\n") || "none";
}

/** Empty where there are no fields. */
export const outlineOfAny = (fields: object) =>
  Object.keys(fields).length > 0 ? outline(fields) : "";
