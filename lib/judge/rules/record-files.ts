// What may lie in a change's folder. No result covers these folders, so they must not become a place to keep code.
import type { Change, Signed } from "../../workflow/change.ts";
import { isChange } from "../../workflow/change.ts";
import { artifactsOf } from "../../workflow/definition.ts";
import type { Workflow } from "../../workflow/generated/workflow.ts";
import type { Delta } from "../../workflow/manifest.ts";
import { isRegularFile, oidOf } from "../../workflow/manifest.ts";
import { isUnder, POLICY_RECORDS } from "../../workflow/paths.ts";
import { approver } from "../../workflow/people.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
import { ownApprovals, policyNamedBy } from "../../workflow/policy-chain.ts";
import { PREVIEWS } from "../../workflow/subjects.ts";

const APPROVAL_FILE = /^approvals\/([^/]+\.json|[0-9a-f]{12}\.hunks)$/;
const CHANGE_FILE = /^(state\.json|(evidence|requests)\/[^/]+\.json)$/;
const POLICY_COPY = /^(policy\.yaml|allowed_signers|openpgp\/[^/]+\.asc)$/;
const DOCUMENT = /\.(md|txt)$|\/\.gitkeep$/;

/**
 * - `record`: ours, and validated.
 * - `artifact`: the workflow names it, or it is a document in a folder that the workflow names.
 * - `attachment`: anything at all, such as a preview. It may be committed, and lands only once a gate has signed it.
 */
export function roleOf(
  record: Signed,
  workflow: Workflow | undefined,
  file: string,
): "record" | "artifact" | "attachment" | undefined {
  if (!isRegularFile(record.files[file] ?? null)) return undefined;
  if (APPROVAL_FILE.test(file)) return "record";
  if (!workflow)
    return isUnder(record.folder, POLICY_RECORDS) && POLICY_COPY.test(file) ? "record" : undefined;
  if (CHANGE_FILE.test(file)) return "record";
  if (file.startsWith(PREVIEWS)) return "attachment";

  const artifact = artifactHolding(workflow, file);
  if (!artifact) return undefined;
  return file === artifact || DOCUMENT.test(file) ? "artifact" : "attachment";
}

function artifactHolding(workflow: Workflow, file: string): string | undefined {
  return artifactsOf(workflow).find(
    (artifact) => !artifact.external && isUnder(file, artifact.file),
  )?.file;
}

/** Whether a folder holds nothing that needs a closer look. */
export function holdsOnlyRecords(record: Signed, workflow: Workflow | undefined): boolean {
  return Object.keys(record.files).every((file) => arrivesFreely(record, workflow, file));
}

function arrivesFreely(record: Signed, workflow: Workflow | undefined, file: string): boolean {
  const role = roleOf(record, workflow, file);
  if (!file.endsWith(".hunks") || role !== "record")
    return role === "record" || role === "artifact";
  const blob = oidOf(record.files[file] ?? "");
  return record.approvals.some(
    ({ signature, statement }) =>
      signature && statement?.gates.some((grant) => "hunks" in grant && grant.hunks === blob),
  );
}

/** The files in a change's folder that may not land: they are neither records nor artifacts, and no gate has signed them. */
export function strangersIn(record: Signed | Change, trust: Trust): Delta[] {
  const workflow = isChange(record) ? record.workflow : undefined;
  const subjects = signedSubjects(record, trust);
  const isSigned = (file: string) => {
    if (!isChange(record) || roleOf(record, workflow, file) !== "attachment") return false;
    const artifact = artifactHolding(record.workflow, file);
    return subjects.has(
      artifact
        ? `${artifact} ${record.artifacts[artifact]?.digest}`
        : `${file} ${record.files[file]}`,
    );
  };
  return Object.entries(record.files)
    .filter(([file]) => !arrivesFreely(record, workflow, file) && !isSigned(file))
    .map(([file, entry]) => ({ path: `${record.folder}/${file}`, old: null, new: entry }));
}

/** Each subject, with its digest, that someone with authority has signed for this change. */
function signedSubjects(record: Signed, trust: Trust): Set<string> {
  const subjects = ownApprovals(record, trust.root).flatMap((approval) => {
    const policy = policyNamedBy(trust, approval);
    const grants =
      approval.statement?.gates.filter(
        ({ gate }) => policy && approver(approval, gate, policy).person,
      ) ?? [];
    return grants.flatMap((grant) =>
      "subjects" in grant ? Object.entries(grant.subjects ?? {}) : [],
    );
  });
  return new Set(subjects.map(([subject, digest]) => `${subject} ${digest}`));
}
