import { writeObjects } from "../../git/storing/write-objects.ts";
import { hunksFile } from "../../judge/coverage/signed-manifests.ts";
import { formatJson } from "../../store/parse/json.ts";
import { isAuthorityFile } from "../../store/read/policy.ts";
import type { Reader } from "../../store/read/reader.ts";
import { fastestAnswer } from "../../trust/attended.ts";
import { type Receipt, statementTrailer, verifyReceipt } from "../../trust/receipt.ts";
import { signCommit } from "../../trust/sign.ts";
import type { SigningKey } from "../../trust/signing-key.ts";
import { BadSignature } from "../../trust/ssh-wire.ts";
import {
  type Grant,
  receiptFile,
  type Signature,
  type Statement,
} from "../../workflow/approval.ts";
import { digestOf, shortDigest } from "../../workflow/digest.ts";
import { type Finding, isRefusal, type Refusal } from "../../workflow/finding.ts";
import { oidOf, plainFile } from "../../workflow/manifest.ts";
import type { Policy } from "../../workflow/policy.ts";
import { withTrailer } from "../transaction/conventions.ts";
import { type Draft, subject } from "../transaction/draft.ts";
import { exclusively } from "../transaction/session.ts";
import { changedSinceShown, whatChanged } from "../work/what-changed.ts";
import type { Person } from "./person.ts";
import { inAnotherTerminal, needsPerson, unattendedKey } from "./signer.ts";

/** A statement that is ready to sign, on a draft whose uncommitted edits go into the signed commit too. */
export interface Signable {
  draft: Draft;
  folder: string;
  statement: Omit<Statement, "schema_version" | "signed_at">;
  /** The statement's, if not the newest. */
  format?: Statement["schema_version"];
  /** The signed commit's subject. */
  title: string;
  /** The receipt's commit holds nothing but the change's records. */
  endsInBookkeeping?: boolean;
  /** Makes the edits that go with the receipt, and returns that commit's subject. */
  finish(receipt: string): Promise<string>;
}

interface Accepted<T extends Signable> {
  refused: string;
  key: SigningKey;
  person: Person;
  /** The policy that the key belongs to. */
  policy: Policy;
  /** Reasons, in what the signature attests, not to record it. */
  findingsIn?(signature: Signature): Finding[];
  /** What the person accepted. */
  accepted: T;
  /** Reads everything afresh, for the moment after the signature. */
  rebuild(): Promise<T | Refusal>;
}

export interface Recorded<T> {
  /** With its draft as it was committed. */
  signed: T;
  commit: string;
  receipt: string;
  signature: Signature;
}

export function changedMeanwhile(
  refused: string,
  person: Person,
  shown: Grant[] = [],
  present: Grant[] = [],
): Refusal {
  return changedSinceShown(refused, person.command, whatChanged(shown, present));
}

/** One signature, two commits, one move of the branch. No lock is held while the person unlocks the key. */
export async function signAndRecord<T extends Signable>(
  signing: Accepted<T>,
): Promise<Recorded<T> | Refusal> {
  const { refused, key, person, policy, accepted } = signing;
  const { reader } = accepted.draft;
  const { gates, ...about } = accepted.statement;
  const statement: Statement = {
    schema_version: accepted.format ?? 2,
    ...about,
    signed_at: new Date().toISOString(),
    gates,
  };
  const digest = digestOf(statement);
  const gateNames = gates.slice(0, 3).map(({ gate }) => gate);
  const file = `${accepted.folder}/approvals/${gateNames.join("+")}-${shortDigest(digest)}.json`;

  const hunks = gates.flatMap((grant) => ("hunks" in grant && grant.hunks) || []);
  const putStatement = async (draft: Draft) => {
    await draft.write({ [file]: formatJson(statement) });
    await draft.put(
      hunks.map((blob) => [`${accepted.folder}/${hunksFile(blob)}`, plainFile(blob)]),
    );
  };

  await accepted.draft.sign();
  const parent = accepted.draft.tip;
  await putStatement(accepted.draft);
  await writeObjects(reader.repo, accepted.draft.tree);
  const heading = await accepted.draft.withSignOff(subject(accepted.title));
  const message = withTrailer(heading, statementTrailer(digest));
  const unsigned = { tree: accepted.draft.tree as string, parent, message };
  if (!key.passkey) person.unlocking?.(accepted.title);
  const fastest =
    (await needsPerson(reader.repo, policy, key)) && (await fastestAnswer(reader.repo, key));
  const askedAt = process.uptime();
  const signed = await signCommit(reader.repo, key, unsigned, person.authenticator);
  const waited = (process.uptime() - askedAt) * 1000;
  const notSigned = (cause: string): Refusal => {
    const finding: Finding = {
      rule: "approval-signed",
      message: `Nothing was signed: ${cause}.`,
      next: inAnotherTerminal(reader.repo, person),
    };
    return { refused, findings: [finding] };
  };
  if (signed.failure !== undefined) return notSigned(plainCause(signed.failure));
  if (fastest && waited < fastest) return { refused, findings: [unattendedKey(key)] };

  const sealed = await makeReceipt(reader, signed.commit, digest, key, policy);
  if (typeof sealed === "string") return notSigned(sealed);
  const { touch, pin } = sealed.signature;
  if (touch === false && !pin && !policy.settings.allow_unattended_key)
    return { refused, findings: [unattendedKey(key)] };

  const findings = signing.findingsIn?.(sealed.signature) ?? [];
  if (findings.length > 0) return { refused, findings };

  return exclusively(reader.repo, async () => {
    const present = await signing.rebuild();
    if (isRefusal(present)) return { ...changedMeanwhile(refused, person), note: present.note };
    if (digestOf(present.statement) !== digestOf(accepted.statement))
      return changedMeanwhile(refused, person, gates, present.statement.gates);
    const { draft } = present;
    await draft.sign();
    await putStatement(draft);
    // If other work was committed meanwhile, the receipt alone carries the signature, as after a rebase.
    const isAsSigned = draft.tip === parent && draft.tree === unsigned.tree;
    if (isAsSigned) await draft.adopt(signed.commit);
    await draft.write({ [receiptFile(file)]: formatJson(sealed.receipt) });
    const bookkeepingOf = isAsSigned && present.endsInBookkeeping ? statement.change : undefined;
    await draft.commit(subject(await present.finish(sealed.digest)), bookkeepingOf);
    const findings = await draft.publish(accepted.title);
    return findings.length > 0
      ? { refused, findings }
      : {
          signed: present,
          commit: signed.commit,
          receipt: sealed.digest,
          signature: sealed.signature,
        };
  });
}

function plainCause(failure: string): string {
  if (/passphrase/.test(failure)) return "the passphrase was wrong or not given";
  if (/agent refused/.test(failure))
    return "the key's dialog was declined, or ssh-agent has no askpass program to show it";
  return failure;
}

/** The receipt for a signed commit, or why it would not verify. */
async function makeReceipt(
  { objects }: Reader,
  commit: string,
  statementDigest: string,
  key: SigningKey,
  policy: Policy,
) {
  const base: Receipt = {
    schema_version: 1,
    commit: (await objects.require(commit)).body.toString("base64"),
  };
  let candidates = [base];
  if (key.format === "openpgp") {
    const { dearmour } = await import("../../trust/openpgp.ts");
    const entries = Object.entries(policy.files).filter(
      ([path]) => isAuthorityFile(path) && path.endsWith(".asc"),
    );
    const keys = await Promise.all(entries.map(([, entry]) => objects.require(oidOf(entry))));
    candidates = keys.map(({ body }) => ({
      ...base,
      openpgp_key: dearmour(body.toString()).toString("base64"),
    }));
  }
  let problem = "its key is not among the policy's signers";
  for (const receipt of candidates) {
    try {
      return { receipt, ...(await verifyReceipt(receipt, statementDigest)) };
    } catch (error) {
      if (!(error instanceof BadSignature)) throw error;
      if (key.format === "ssh") problem = error.message;
    }
  }
  return problem;
}
