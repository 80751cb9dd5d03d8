import { commitsTouching } from "../../git/commits.ts";
import { textPatch } from "../../git/patches.ts";
import { entryAt, folderId, listFiles } from "../../git/trees.ts";
import type { Reader } from "../../store/read/reader.ts";
import type { ChangeGrant } from "../../workflow/approval.ts";
import { type Approval, grantFor, isResult, manifestOf, scopeIn } from "../../workflow/approval.ts";
import {
  type Check,
  checkDetails,
  describeCheck,
  openQuestions,
  type Spec,
} from "../../workflow/artifacts.ts";
import { artifactValue, type Change, isChange } from "../../workflow/change.ts";
import { artifactsOf, categoriesOf } from "../../workflow/definition.ts";
import { lastApproval } from "../../workflow/gates.ts";
import { oidOf } from "../../workflow/manifest.ts";
import { openFolder } from "../../workflow/paths.ts";
import type { Settings } from "../../workflow/policy.ts";
import { PREVIEWS, SHARED_PART, specPart } from "../../workflow/subjects.ts";
import type { Work } from "../work/work.ts";
import { codeSince, describeManifest } from "./describe-code.ts";
import type { Section } from "./person.ts";
import { listed } from "./person.ts";

const SHARED_TITLE = "For every category";
/** Front matter that holds the scope and the checks, which have sections of their own, and not a word more. */
const PLAIN_FRONT_MATTER =
  /^---\r?\n(?:(?:scope|checks):[^#\r\n]*\r?\n(?:-? [^#\r\n]*\r?\n)*)+---(?:\r?\n)+/;

/** Everything that a grant covers, read from the very objects that were digested. */
export async function describeGrant(work: Work, grant: ChangeGrant): Promise<Section[]> {
  const { change, draft, session } = work;
  const result = isResult(grant) ? grant : undefined;
  const present = await subjectTexts(session.reader, change, draft.tree, grant);
  const earlier = lastApproval(change, grant.gate);
  const assumed =
    grant.subjects && Object.keys(grant.subjects).some((subject) => subject.includes("#"))
      ? openQuestions(artifactValue(change, "spec"))
      : [];
  const todo =
    scopeIn(grant) && artifactsOf(change.workflow).find(({ kind }) => kind === "todo")?.file;
  const unanswered = listed(
    "Unanswered questions, and what happens without an answer",
    assumed.map(({ question, fallback }) => `${question} -> ${fallback ?? "no fallback"}`),
  );
  return [
    ...warning("Blocking findings that were removed, not resolved", result?.removed_blockers),
    ...(earlier ? await changesSince(work, earlier, grant, present) : []),
    ...[...present].map(
      ([title, body]): Section => ({
        title,
        kind: "text",
        body: title === todo ? body.replace(PLAIN_FRONT_MATTER, "") : body,
        shared: title === SHARED_TITLE,
      }),
    ),
    ...unanswered.map((section) => ({ ...section, shared: true })),
    ...listed("May write", scopeIn(grant)),
    ...describeChecks(grant, session.trust.current.settings),
    ...(result ? await describeManifest(session.repo, result.manifest) : []),
  ];
}

function describeChecks(grant: ChangeGrant, settings: Settings): Section[] {
  const { checks } = grant;
  if (!checks) return [];
  if (isResult(grant)) {
    const title =
      settings.rerun === "ci"
        ? "Checks, which CI will run again"
        : "Checks, which passed again just now";
    return listed(title, checks.map(checkLine));
  }
  const lines = [
    ...checks.map(checkLine),
    ...settings.checks.map((check) => `${checkLine(check)} (from the policy)`),
  ];
  return listed("Checks that will run on your machine", lines);
}

function checkLine(check: Check): string {
  const details = checkDetails(check);
  const when = details.paths
    ? ` (only if the change touches ${details.paths.join(", ") || "nothing"})`
    : "";
  return describeCheck(details) + when + (details.timeout ? ` (at most ${details.timeout} s)` : "");
}

const warning = (title: string, lines: string[] | undefined) => listed(title, lines, "warning");

export async function subjectTexts(
  reader: Reader,
  change: Change,
  root: string | undefined,
  grant: ChangeGrant,
): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  const previews: string[] = [];
  for (const subject of Object.keys(grant.subjects ?? {})) {
    const [file = "", category] = subject.split("#");
    const artifact = change.artifacts[file];
    const kind = artifactsOf(change.workflow).find((definition) => definition.file === file)?.kind;
    if (subject.startsWith(PREVIEWS))
      previews.push(
        `${change.folder}/${subject} (${oidOf(change.files[subject] ?? "").slice(0, 8)})`,
      );
    else if (!artifact) texts.set("Why", change.requests[grant.gate]?.reason ?? "");
    else if (category) {
      const part = specPart(
        (artifact.value ?? {}) as Spec,
        categoriesOf(change.workflow, file),
        category,
      );
      texts.set(
        category === SHARED_PART ? SHARED_TITLE : category,
        outline(soleSelection(part) ?? part),
      );
    } else if (kind === "review" || kind === "spec")
      texts.set(
        file,
        outline({ ...(artifact.value as object), $schema: undefined, schema_version: undefined }),
      );
    else {
      const entry = await entryAt(reader.objects, root, artifact.path);
      const single = entry ? [["", entry]] : [];
      const files = folderId(entry)
        ? Object.entries(await listFiles(reader.objects, folderId(entry)))
        : single;
      for (const [name, inner = ""] of files)
        texts.set(
          name ? `${file}/${name}` : file,
          (await reader.objects.require(oidOf(inner))).body
            .toString()
            .replace(/^\uFEFF/, "")
            .trim(),
        );
    }
  }
  if (previews.length > 0) texts.set("Previews: open them before you sign", previews.join("\n"));
  return texts;
}

/** A decision that holds nothing but what was selected needs no label. */
function soleSelection(part: unknown): unknown {
  const { selected, ...rest } = (part ?? {}) as { selected?: unknown };
  return Object.keys(rest).length === 0 ? selected : undefined;
}

/** JSON as indented lines. */
function outline(value: unknown): string {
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

export async function changesSince(
  { change, session }: Pick<Work, "change" | "session">,
  earlier: Approval,
  grant: ChangeGrant,
  present: Map<string, string>,
): Promise<Section[]> {
  const { repo, reader, trust, head } = session;
  const then = grantFor(earlier, grant.gate) as ChangeGrant;
  const edited = JSON.stringify(then.subjects) !== JSON.stringify(grant.subjects);
  const sections: Section[] = [];
  if (edited) {
    const folder = openFolder(change.state.name);
    const [commit] = await commitsTouching(repo, head, `${folder}/${earlier.file}`, {
      oldestFirst: true,
    });
    const record = commit
      ? await reader.record(await reader.view(commit), folder, trust)
      : undefined;
    const found = record && isChange(record) && record.gates[grant.gate]?.digest === then.digest;
    const before = found ? await subjectTexts(reader, record, commit, then) : undefined;
    if (!before)
      sections.push(
        ...warning("Changed since the last approval", [
          "That version is no longer in the history, so read it all.",
        ]),
      );
    for (const title of before ? new Set([...before.keys(), ...present.keys()]) : []) {
      const [old = "", now = ""] = [before?.get(title), present.get(title)];
      if (old !== now)
        sections.push({
          title: `Changed since the last approval: ${title}`,
          kind: "diff",
          body: await textPatch(repo, old, now),
        });
    }
  }
  const [signedCode, presentCode] = [manifestOf(then), manifestOf(grant)];
  if (signedCode && presentCode) sections.push(...(await codeSince(repo, signedCode, presentCode)));
  return sections.length > 0
    ? sections
    : listed("Unchanged since the last approval", [
        "It needs renewing because of what happened around it.",
      ]);
}
