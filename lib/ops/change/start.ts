import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../errors.ts";
import { spelled } from "../../runnable.ts";
import { noteLanded, readUnlanded } from "../../store/history/unlanded.ts";
import { formatJson } from "../../store/parse/json.ts";
import { fileFindings } from "../../store/parse/parsed.ts";
import { readWorkflow } from "../../store/read/workflow.ts";
import { type Change, isChange } from "../../workflow/change.ts";
import { skill } from "../../workflow/command-line.ts";
import { ABANDONED, artifactsOf, externalFolders, type Stage } from "../../workflow/definition.ts";
import { impossible, type Refusal } from "../../workflow/finding.ts";
import type { State } from "../../workflow/journal.ts";
import { templateFor } from "../../workflow/kinds/registry.ts";
import { oidOf } from "../../workflow/manifest.ts";
import { isChangeName, openFolder, workflowFile } from "../../workflow/paths.ts";
import type { Policy } from "../../workflow/policy.ts";
import { Draft, subject } from "../transaction/draft.ts";
import { openSession, type Session, writing } from "../transaction/session.ts";
import { rivalWriter } from "../work/move-forward.ts";
import { type Next, nextFor } from "../work/next.ts";
import { Work } from "../work/work.ts";

export interface StartRequest {
  name: string;
  workflow: string;
  /** Abandons the open change of this name first, keeping its code for the new one. */
  replace?: boolean;
}

export interface Started {
  change: string;
  id: string;
  workflow: string;
  stage: string;
  next: Next;
}

export const newId = (name: string) => `${name}-${randomBytes(4).toString("hex")}`;

export function workflowNames({ files }: Policy): string[] {
  return Object.keys(files).flatMap(
    (path) => /^\.skill\/workflows\/([^/]+)\.yaml$/.exec(path)?.[1] ?? [],
  );
}

export async function start(cwd: string, request: StartRequest): Promise<Started | Refusal> {
  const name = request.name.normalize();
  if (!isChangeName(name)) {
    throw new UsageError(
      `"${name}" cannot name a change. Use up to 60 letters, digits, - and _, other than "policy" and "vouch".`,
    );
  }
  return writing(cwd, async (session) => {
    const { repo, reader, trust, head } = session;
    const refused = `cannot start ${name}`;
    const path = workflowFile(request.workflow);
    const entry = trust.current.files[path];
    if (!entry) {
      throw new UsageError(
        `The policy has no workflow "${request.workflow}". It has: ${workflowNames(trust.current).join(", ")}.\nA person approves a new one with: ${spelled("policy", "approve")}`,
      );
    }
    const { value: workflow, problems } = await readWorkflow(reader, entry);
    if (!workflow) return { refused, findings: fileFindings(path, problems, "human") };
    const first = workflow.stages[0] as Stage;
    const rivals = first.writes ? await rivalWriter(session, name) : [];
    if (rivals.length > 0) return { refused, findings: rivals };

    const draft = await draftWithRoomFor(session, name, request.replace);
    if (!draft) {
      return impossible(refused, `A change named ${name} is already open.`, {
        actor: "agent",
        repair: "Choose another name, or go on with it",
        command: skill("next", "--change", name),
      });
    }

    const folder = openFolder(name);
    const state: State = {
      schema_version: 1,
      id: newId(name),
      name,
      workflow: request.workflow,
      workflow_blob: oidOf(entry),
      stage: first.id,
      journal: [
        {
          event: "start",
          stage: first.id,
          at: new Date().toISOString(),
          baseline: first.writes ? head : undefined,
        },
      ],
    };
    const templates = artifactsOf(workflow).flatMap((artifact) => {
      const [text, file] = [
        templateFor(artifact, workflow),
        `${artifact.external ? externalFolders(workflow, name)[0] : folder}/${artifact.file}`,
      ];
      const written = !request.replace && existsSync(join(repo.top, file));
      return text === undefined || written ? [] : [[file, text]];
    });
    await draft.write({
      [`${folder}/state.json`]: formatJson(state),
      ...Object.fromEntries(templates),
    });
    await draft.commit(subject(`${name}: start`));
    const [findings, { uncovered, strayPolicies, manifests }] = await Promise.all([
      draft.land(`${name}: start`),
      readUnlanded(reader, head, trust),
    ]);
    if (findings.length > 0) return { refused, findings };
    if (uncovered.length + strayPolicies.length === 0 && !manifests.some(({ problem }) => problem))
      noteLanded(repo, head);

    const after = await openSession(reader);
    const work = await Work.open(
      after,
      (await reader.record(after.view, folder, trust)) as Change,
      { readOnly: true },
    );
    return {
      change: name,
      id: state.id,
      workflow: request.workflow,
      stage: first.id,
      next: nextFor(work),
    };
  });
}

async function draftWithRoomFor(
  session: Session,
  name: string,
  replace = false,
): Promise<Draft | undefined> {
  // Some file systems cannot tell Export from export.
  const taken = [...session.view.changes.keys()].find(
    (other) => other.toLowerCase() === name.toLowerCase(),
  );
  if (!taken) return new Draft(session.reader, session.head);
  const existing = replace
    ? await session.reader.record(session.view, openFolder(taken), session.trust)
    : undefined;
  if (!existing || !isChange(existing)) return undefined;
  const work = await Work.open(session, existing);
  await work.record({
    event: "abandon",
    stage: ABANDONED,
    reason: "Replaced by a new change, which keeps its code.",
  });
  await work.draft.commit(subject(`${name}: abandon, keeping the code`));
  return work.draft;
}
