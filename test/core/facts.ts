// Plain facts for the tests of lib/workflow and lib/judge: no git, no keys and no disk.
// Signatures count as verified, and a person's key is "key-of-<name>".

import { receiptFile } from "../../lib/workflow/approval.ts";
import { digestOf, hashHex } from "../../lib/workflow/digest.ts";
import { differences, oidOf } from "../../lib/workflow/manifest.ts";
import { archiveFolder, POLICY_FILE, workflowFile } from "../../lib/workflow/paths.ts";
import { DEFAULT_SETTINGS } from "../../lib/workflow/policy.ts";
import { PLANNED, QUICK } from "./workflows.ts";

export const ROOT = "sha256:root";
export const FIRST_POLICY = "policy-00000000";
/** In seconds, as signatures count. */
export const SIGNING_TIME = 1000;

const texts = new Map();

/** The tree entry of a file with this text. An entry, or null for no file, stays as it is. */
export function blob(text, mode = "100644") {
  if (text === null || /^\d{6} \w{40}$/.test(text)) return text;
  const oid = hashHex("sha1", text);
  texts.set(oid, text);
  return `${mode} ${oid}`;
}

export const executable = (text) => blob(text, "100755");
export const link = (target) => blob(target, "120000");
export const textOf = (entry) => entry && texts.get(oidOf(entry));
export const jsonBlob = (value) => blob(JSON.stringify(value));

/** `lines("a b")` is a text of two lines. */
export const lines = (words) => `${words.replaceAll(" ", "\n")}\n`;

export const edit = (path, old, now, more = {}) => ({
  path,
  old: blob(old),
  new: blob(now),
  ...more,
});

export const signer = (name, more = {}) => ({
  principals: [name],
  type: "ssh-ed25519",
  key: `key-of-${name}`,
  ...more,
});

export const signature = (name, more = {}) => ({
  type: "ssh-ed25519",
  key: `key-of-${name}`,
  time: SIGNING_TIME,
  ...more,
});

/** Ada and Bob may sign, everything is guarded, and `npm test` must pass. All other fields are settings. */
export function policy({ id = FIRST_POLICY, people = ["ada", "bob"], files, ...settings } = {}) {
  return {
    id,
    settings: { ...DEFAULT_SETTINGS, checks: ["npm test"], ...settings },
    signers: people.map((person) => (typeof person === "string" ? signer(person) : person)),
    files: {
      [POLICY_FILE]: blob(id),
      [workflowFile("quick")]: jsonBlob(QUICK),
      [workflowFile("planned")]: jsonBlob(PLANNED),
      ...files,
    },
  };
}

export const retiredPolicy = (id = FIRST_POLICY) => ({ ...policy({ id }), files: {} });

/** The trust that leads through these policies to the last. */
export function trust(first = policy(), ...later) {
  const policies = [first, ...later];
  const current = policies.at(-1);
  return {
    root: ROOT,
    rootGrant: { gate: "policy", digest: "", previous: [], files: first.files },
    current,
    policies: Object.fromEntries(policies.map((one) => [one.id, one])),
    forks: [],
    latest: [current.id],
  };
}

let ticks = 0;
/** Each call is a second later than the last. */
export const nextMoment = () => new Date(++ticks * 1000).toISOString();

/** A sound approval of these grants. Other fields go into its statement. */
export function approval(change, gates, { by = "ada", ...fields } = {}) {
  const statement = {
    schema_version: 2,
    repository: ROOT,
    change,
    policy: FIRST_POLICY,
    signed_at: nextMoment(),
    gates,
    ...fields,
  };
  const digest = digestOf([statement, by]);
  return {
    file: `approvals/${gates[0].gate}-${digest.slice(-8)}.json`,
    statement,
    digest,
    receipt: digestOf(digest),
    signature: signature(by),
  };
}

/** A signer chooses their own date, and can so come after any other. */
export const postdated = (one) => ({
  ...one,
  statement: { ...one.statement, signed_at: "2999-01-01T00:00:00Z" },
});

/** The same statement, with no receipt that signs it. */
export const unsigned = (one, more = {}) => ({
  ...one,
  receipt: undefined,
  signature: undefined,
  ...more,
});

export function approvalFiles(approvals) {
  const files = approvals.flatMap(({ file, digest, receipt }) => [
    [file, blob(digest ?? file)],
    ...(receipt ? [[receiptFile(file), blob(receipt)]] : []),
  ]);
  return Object.fromEntries(files);
}

/** A folder that holds only approvals, as a vouch or a policy edit does. */
export function record(id, approvals, files = {}) {
  return {
    id,
    folder: archiveFolder(id),
    files: { ...approvalFiles(approvals), ...files },
    approvals,
    journalDigests: [],
    problems: [],
  };
}

/** The record that brings a policy after the `previous` ones. Other fields go into its grant. */
export function policyRecord(brought, previous, { by = ["ada"], ...fields } = {}) {
  const ids = previous.map(({ id }) => id);
  const grant = {
    gate: "policy",
    digest: brought.id,
    previous: ids,
    files: brought.files,
    ...fields,
    manifest: [...differences(previous[0]?.files ?? {}, brought.files), ...(fields.manifest ?? [])],
  };
  const approvals = by.map((name) =>
    approval(brought.id, [grant], { by: name, policy: ids[0] ?? brought.id }),
  );
  return { ...record(brought.id, approvals), grant, policy: brought };
}

export const rulesOf = (findings) => findings.map(({ rule }) => rule);
export const messagesOf = (findings) => findings.map(({ message }) => message);

/** Each finding on one line, without its words: rule, paths, who acts next, and with what command. */
export function outline(findings) {
  return findings.map(({ rule, path, paths, next }) => {
    const parts = [rule, paths?.join(",") ?? path, `> ${next.actor}`, next.command];
    return parts.filter(Boolean).join(" ");
  });
}
