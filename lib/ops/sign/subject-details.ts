// The details of the texts that subject-texts.ts gives.

import { LEADING_BOX } from "../../store/parse/boxes.ts";
import type { ChangeGrant } from "../../workflow/approval.ts";
import type { TodoItem } from "../../workflow/artifacts.ts";
import { artifactValue, type Change } from "../../workflow/change.ts";
import { splitSubject } from "../../workflow/definition.ts";
import { oidOf } from "../../workflow/manifest.ts";
import { PREVIEWS } from "../../workflow/subjects.ts";
import { fieldsOf, requirementsIn } from "../../workflow/trace/requirements.ts";
import type { Detail } from "./detail.ts";
import { outline, outlineOfAny, PREVIEWS_KEY, SCREENSHOTS_KEY } from "./subject-texts.ts";

/** By the key of each text. */
export function subjectDetails(change: Change, grant: ChangeGrant): Map<string, Detail> {
  const subjects = Object.keys(grant.subjects ?? {});
  const files = (names: string[]): Detail => ({
    kind: "files",
    files: names.map((name) => ({ name, oid: oidOf(change.files[name] ?? "") })),
  });
  const pictures = artifactValue(change, "screenshots") ?? [];
  const details = new Map<string, Detail>([
    [PREVIEWS_KEY, files(subjects.filter((subject) => subject.startsWith(PREVIEWS)))],
    [SCREENSHOTS_KEY, files(pictures.map(({ file }) => file))],
  ]);
  for (const { file, category } of subjects.map(splitSubject)) {
    const { decisions } = fieldsOf(change.artifacts[file]?.value);
    const detail = category && requirementsDetail(fieldsOf(decisions)[category]);
    if (detail) details.set(category, detail);
  }
  return details;
}

function requirementsDetail(decision: unknown): Detail | undefined {
  const { selected, ...rest } = fieldsOf(decision);
  if (requirementsIn(selected).length === 0) return undefined;
  const entries = (selected as unknown[]).map(fieldsOf).map(({ id, text, ...more }) => ({
    id: outline(id),
    text: outline(text),
    more: outlineOfAny(more),
  }));
  return { kind: "entries", entries, rest: outlineOfAny(rest) };
}

/** `body` is the end of the file, so its items are as far apart as they are there. */
export function checklistDetail(change: Change, body: string): Detail {
  const items = artifactValue(change, "todo")?.items ?? [];
  const lines = body.split("\n");
  const hasBox = lines.map((line) => LEADING_BOX.test(line));
  const offsetOf = ({ line }: TodoItem) => line - (items[0]?.line ?? 0);
  const first = lines.findIndex((_, start) =>
    items.every((item) => hasBox[start + offsetOf(item)]),
  );
  const listed = (item: TodoItem) => {
    const line = first + offsetOf(item);
    return { line, text: lines[line]?.replace(LEADING_BOX, "").trim() ?? "", ticked: item.ticked };
  };
  return { kind: "checklist", items: first < 0 ? [] : items.map(listed) };
}
