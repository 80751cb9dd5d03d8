import { readPolicyFiles, readPolicyRecords } from "../store/read-policy.ts";
import type { Reader } from "../store/reader.ts";
import type { Grant } from "../workflow/approval.ts";
import { canonical, digestOf } from "../workflow/digest.ts";
import { impossible, isRefusal, type Refusal } from "../workflow/finding.ts";
import { pathsOf } from "../workflow/manifest.ts";
import { archiveFolder, POLICY_RECORDS } from "../workflow/paths.ts";
import { tally } from "../workflow/people.ts";
import { isRetired } from "../workflow/policy.ts";
import { ownApprovals } from "../workflow/trust.ts";
import { describeManifest, listed } from "./describe-gate.ts";
import { Draft } from "./draft.ts";
import { trustNotices } from "./notices.ts";
import type { Person } from "./person.ts";
import { differences, draftPolicy, type PolicyEdits } from "./policy-draft.ts";
import { exclusively, openForWriting, type Session, withReader } from "./session.ts";
import { type Signable, signAndLand } from "./sign-statement.ts";
import { readySigner } from "./signer.ts";
import { newId } from "./start.ts";

export interface PolicyRequest {
  /** What the edit is for, such as "add ada@example.com". */
  message?: string;
  /** Edits to make on top of the policy files as they are on disk. Nothing is written unless they are signed. */
  edits?(session: Session): Promise<PolicyEdits>;
  key?: string;
}

export interface PolicyApproved {
  id: string;
  commit: string;
  paths: string[];
  /** False while it waits for more signers. */
  in_force: boolean;
}

interface PolicyEdit extends Signable {
  session: Session;
  grant: Grant;
  retires: boolean;
  people: string[];
}

const refused = "cannot approve the policy";

/** Signs the policy files under the policy before them, or adds a signature to an edit that needs several. */
export function approvePolicy(cwd: string, request: PolicyRequest, person: Person): Promise<PolicyApproved | Refusal> {
  return withReader(cwd, "fresh", async (reader) => {
    const id = newId("policy");
    const rebuild = () => prepare(reader, id, request);
    const accepted = await exclusively(reader.repo, rebuild);
    if (isRefusal(accepted)) return accepted;
    const { session, grant } = accepted;
    const policy = session.trust.current;
    const signer = await readySigner(reader.repo, policy, ["policy"], person, request.key);
    if (Array.isArray(signer)) return { refused, findings: signer };
    if (signer.person && accepted.people.includes(signer.person)) {
      return impossible(refused, `${signer.person} has signed this edit already, and it needs another signer.`, {
        actor: "human",
        command: "git-skill policy approve",
      });
    }

    const manifest = grant.manifest ?? [];
    const sections = [
      ...listed("Why", grant.message ? [grant.message] : []),
      ...listed("This ends git-skill here", accepted.retires ? ["Nothing will be guarded any more."] : [], "warning"),
      ...(await describeManifest(reader.repo, manifest, "Policy")),
    ];
    const gate = { gate: "policy", question: "Approve this policy?", rank: 0, sections };
    if (
      (await person.decide({ title: "Policy edit", gates: [gate], notices: trustNotices(session.trust) })).length === 0
    ) {
      return impossible("the policy was not approved", "You declined.", { actor: "human", command: person.command });
    }

    const signed = await signAndLand({ refused, key: signer.key, person, policy, accepted, rebuild });
    if (isRefusal(signed)) return signed;
    const { change } = accepted.statement;
    return {
      id: change,
      commit: signed.commit,
      paths: pathsOf(manifest),
      in_force: (await signed.landed.draft.view()).trust?.current.id === change,
    };
  });
}

async function prepare(reader: Reader, newPolicy: string, request: PolicyRequest): Promise<PolicyEdit | Refusal> {
  const session = await openForWriting(reader);
  const { head, trust, view } = session;
  const { current } = trust;
  const edits = (await request.edits?.(session)) ?? {};
  let edited = await draftPolicy(reader, head, newPolicy, edits, current);
  if (edited.problems.length > 0) return { refused, findings: edited.problems };
  const { files } = edited.policy;

  const records = await readPolicyRecords(reader, await reader.folderTree(view, POLICY_RECORDS));
  const waiting = records.find(
    ({ id, grant }) =>
      trust.latest.includes(id) &&
      !trust.policies[id] &&
      grant?.previous?.includes(current.id) &&
      canonical(grant.files) === canonical(files),
  );
  if (waiting) edited = await draftPolicy(reader, head, waiting.id, edits, current);
  const manifest = differences(current.files, files);
  const drifted =
    differences(await readPolicyFiles(reader, head, current.settings.protected), current.files).length > 0;
  if (!waiting && manifest.length === 0 && trust.latest.length === 1 && !drifted) {
    return impossible(refused, "The policy files are as they were last approved.", {
      actor: "human",
      repair: "Edit a file in .skill/ first",
    });
  }

  const previous = [...new Set([current.id, ...trust.latest])];
  const grant = waiting?.grant ?? {
    gate: "policy",
    digest: digestOf([previous, files]),
    message: request.message,
    previous,
    manifest,
    files,
  };
  const id = waiting?.id ?? newPolicy;
  const draft = new Draft(reader, head);
  return {
    session,
    grant,
    retires: isRetired(edited.policy),
    people: waiting ? (tally(ownApprovals(waiting, trust.root), "policy", () => current)[0]?.people ?? []) : [],
    draft,
    folder: archiveFolder(id),
    title: "approve the policy",
    statement: { repository: trust.root, change: id, policy: current.id, gates: [grant] },
    async finish() {
      await edited.putInto(draft);
      return "update the policy";
    },
  };
}
