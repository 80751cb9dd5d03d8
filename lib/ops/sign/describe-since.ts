// The part of a screen that shows what changed since a person last saw it.
import { commitsTouching } from "../../git/commits.ts";
import { textPatch } from "../../store/history/diffs.ts";
import type { ChangeGrant } from "../../workflow/approval.ts";
import { type Approval, grantFor, manifestOf } from "../../workflow/approval.ts";
import { type Change, isChange } from "../../workflow/change.ts";
import { canonical } from "../../workflow/digest.ts";
import { gateState, lastApproval } from "../../workflow/gates.ts";
import { openFolder } from "../../workflow/paths.ts";
import { rejectionsIn, standingRejection } from "../../workflow/trace/comments.ts";
import type { Session } from "../transaction/session.ts";
import type { Work } from "../work/work.ts";
import { codeSince } from "./describe-code.ts";
import { questionsSince } from "./describe-questions.ts";
import type { Section } from "./person.ts";
import { listed } from "./person.ts";

import { subjectTexts, titleOfText } from "./subject-texts.ts";

/** What changed since the person last rejected or approved this gate. */
export async function sinceLastLook(
  work: Work,
  grant: ChangeGrant,
  present: Map<string, string>,
): Promise<Section[]> {
  const { change, session } = work;
  const { repo, trust } = session;
  const { seen, index = 0 } = standingRejection(change, grant.gate, trust) ?? {};
  if (!seen) {
    const { signed } = gateState(change, grant.gate, trust, manifestOf(grant));
    if (signed && !signed.open)
      return listed("Signed so far, as it stands here, by", signed.people);
    const earlier = lastApproval(change, grant.gate);
    return earlier
      ? changesSince(work, earlier, grant, present)
      : sinceSiblingRejected(work, grant, present);
  }

  const sections: Section[] = [];
  if (seen.digest !== grant.digest) {
    const before = await textsWhenRejected(session, change, grant.gate, index, seen.digest);
    sections.push(...(await describeEdits(repo, before, present, "Changed since the last look")));
  }
  // A signed answer that has changed since must still be pointed out.
  const approval = lastApproval(change, grant.gate);
  const signed = approval && grantFor(approval, grant.gate);
  if (signed) sections.push(...questionsSince(change, signed));

  const title = "Code changed since the last look";
  const manifest = manifestOf(grant);
  if (manifest && seen.manifest) {
    const { generated } = trust.current.settings;
    sections.push(...(await codeSince(repo, seen.manifest, manifest, generated, title)));
  } else if (manifest)
    sections.push(...listed(title, ["Too many files to compare, so read it all."]));
  if (sections.length > 0) return sections;

  const edited = Object.entries(seen.siblings ?? {})
    .filter(([id, digest]) => change.gates[id]?.digest !== digest)
    .map(([id]) => id);
  return listed("Unchanged since the last look", [
    edited.length > 0
      ? `The edits are in ${edited.join(", ")}, not in ${grant.gate}.`
      : "What you rejected has not been edited.",
  ]);
}

/** What changed in a gate since the person saw it and rejected another of its stage. */
async function sinceSiblingRejected(
  { change, session }: Work,
  { gate, digest }: ChangeGrant,
  present: Map<string, string>,
): Promise<Section[]> {
  const rejection = rejectionsIn(change.state).findLast(({ seen }) => seen?.siblings?.[gate]);
  const then = rejection?.seen?.siblings?.[gate];
  if (!rejection || !then || then === digest) return [];
  const before = await textsWhenRejected(session, change, gate, rejection.index, then);
  return describeEdits(session.repo, before, present, "Changed since the last look");
}

/** What a gate covered in the commit that journalled a rejection, if that is still in the history. */
async function textsWhenRejected(
  { repo, reader, trust, head }: Session,
  change: Change,
  gate: string,
  index: number,
  digest: string,
): Promise<Map<string, string> | undefined> {
  const folder = openFolder(change.state.name);
  for (const commit of await commitsTouching(repo, head, `${folder}/state.json`)) {
    const record = await reader.record(await reader.view(commit), folder, trust);
    if (!record || !isChange(record)) continue;
    if (record.id !== change.id || record.state.journal.length <= index) break;
    const content = record.gates[gate];
    if (content && content.digest === digest)
      return subjectTexts(reader, record, commit, { gate, ...content });
  }
  return undefined;
}

export async function changesSince(
  { change, session }: Pick<Work, "change" | "session">,
  earlier: Approval,
  grant: ChangeGrant,
  present: Map<string, string>,
): Promise<Section[]> {
  const { repo } = session;
  const then = grantFor(earlier, grant.gate) as ChangeGrant;
  const sections = questionsSince(change, then);
  if (canonical(then.subjects) !== canonical(grant.subjects)) {
    const before = await textsWhenSigned(session, change, earlier, then);
    sections.push(
      ...(await describeEdits(repo, before, present, "Changed since the last approval")),
    );
  }
  const [signedCode, presentCode] = [manifestOf(then), manifestOf(grant)];
  if (signedCode && presentCode)
    sections.push(
      ...(await codeSince(repo, signedCode, presentCode, session.trust.current.settings.generated)),
    );
  return sections.length > 0
    ? sections
    : listed("Unchanged since the last approval", [
        "It needs renewing because of what happened around it.",
      ]);
}

/** What an approval's screen showed, if the commit that brought it is still in the history. */
async function textsWhenSigned(
  { repo, reader, trust, head }: Session,
  change: Change,
  approval: Approval,
  grant: ChangeGrant,
): Promise<Map<string, string> | undefined> {
  const folder = openFolder(change.state.name);
  const statement = `${folder}/${approval.file}`;
  const [commit] = await commitsTouching(repo, head, statement, { oldestFirst: true });
  if (!commit) return undefined;
  const record = await reader.record(await reader.view(commit), folder, trust);
  if (!record || !isChange(record) || record.gates[grant.gate]?.digest !== grant.digest)
    return undefined;
  return subjectTexts(reader, record, commit, grant);
}

async function describeEdits(
  repo: Session["repo"],
  before: Map<string, string> | undefined,
  present: Map<string, string>,
  changed: string,
): Promise<Section[]> {
  if (!before)
    return listed(
      changed,
      ["That version is no longer in the history, so read it all."],
      "warning",
    );
  const sections: Section[] = [];
  for (const key of new Set([...before.keys(), ...present.keys()])) {
    const old = before.get(key) ?? "";
    const now = present.get(key) ?? "";
    if (old === now) continue;
    sections.push({
      title: `${changed}: ${titleOfText(key)}`,
      kind: "diff",
      body: await textPatch(repo, old, now),
    });
  }
  return sections;
}
