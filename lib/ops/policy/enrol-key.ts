// A person's own keys: asking to join, adding a spare, and rotating.

import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../errors.ts";
import { saveSetting } from "../../git/porcelain.ts";
import type { Repository } from "../../git/repository.ts";
import { emailOf, readIdentity } from "../../git/write.ts";
import { spelled } from "../../runnable.ts";
import { signsUnattended } from "../../trust/attended.ts";
import { oneLineKey, readPublicKey, signerFingerprint } from "../../trust/public-key.ts";
import {
  defaultKeyPath,
  deleteKey,
  isOpenpgp,
  KEY_SETTING,
  keyName,
  publicKeyOf,
  type SigningKey,
  SPARE_PASSKEY_SETTING,
} from "../../trust/signing-key.ts";
import type { CommandLine } from "../../workflow/command-line.ts";
import { skill } from "../../workflow/command-line.ts";
import { isRefusal, type Refusal } from "../../workflow/finding.ts";
import type { Policy } from "../../workflow/policy.ts";
import { prepareClone } from "../clone/prepare-clone.ts";
import { obtainKey, signerEntry } from "../sign/own-key.ts";
import { createPasskey } from "../sign/own-passkey.ts";
import type { Person } from "../sign/person.ts";
import { readySigner } from "../sign/signer.ts";
import { oldVerifierFindings } from "../transaction/old-verifier.ts";
import { openForWriting, reading, withReader } from "../transaction/session.ts";
import { standingPolicy } from "../work/standing-policy.ts";
import { approvePolicy, otherEdits, type PolicyApproved } from "./approve-policy.ts";
import { addSigner, removeKeys } from "./policy-edits.ts";

export interface JoinRequest {
  name: string;
  key: string;
  fingerprint: string;
  /** What a signer runs. Null when the key is among the signers already. */
  command: CommandLine | null;
}

/** Makes a newcomer's key and prepares their clone. It commits nothing: only a signer can edit the signers. */
export function join(
  cwd: string,
  request: { name?: string; key?: string; passkey?: boolean },
  person: Person,
): Promise<JoinRequest | Refusal> {
  return reading(cwd, async ({ repo, trust }) => {
    const name = request.name ?? emailOf(await readIdentity(repo));
    // A name that cannot be listed is refused before any key is made.
    signerEntry(name, "");
    // A policy that allows unattended keys is no reason to make a newcomer one.
    const allowUnattended =
      request.key !== undefined && trust.current.settings.allow_unattended_key;
    const own = request.passkey
      ? await createPasskey(repo, name, person)
      : await obtainKey(repo, request.key, allowUnattended, person);
    if (Array.isArray(own)) return { refused: "cannot ask to join", findings: own };

    const publicKey = readPublicKey(own.publicKey);
    await prepareClone(repo, trust, own.key);
    const listed = trust.current.signers.find(({ key }) => key === publicKey.key);
    return {
      name: listed?.principals[0] ?? name,
      key: keyName(own.key),
      fingerprint: signerFingerprint(publicKey),
      command: listed ? null : skill("policy", "add", name, ...oneLineKey(publicKey).split(" ")),
    };
  });
}

export interface Enrolment {
  /** The new key takes the place of the one that signs, instead of standing beside it. */
  replace: boolean;
  /** An existing key, or where to make one. */
  newKey?: string;
  /** Make a passkey instead. */
  passkey?: boolean;
  key?: string;
  message?: string;
}

/** Lists another key under the name of the person who signs. */
export function enrolKey(
  cwd: string,
  request: Enrolment,
  person: Person,
): Promise<(PolicyApproved & { key: string }) | Refusal> {
  const refused = request.replace ? "cannot rotate your key" : "cannot add a spare key";
  return withReader(cwd, "fresh", async (reader) => {
    const session = await openForWriting(reader);
    const unreadable = await oldVerifierFindings(reader, session.head);
    if (unreadable.length > 0) return { refused, findings: unreadable };
    const { repo } = reader;
    const { current: policy } = await standingPolicy(session);
    const inTheWay = await otherEdits(session, policy);
    if (inTheWay) return inTheWay;
    const signer = await readySigner(repo, policy, ["policy"], person, request.key);
    if (Array.isArray(signer)) return { refused, findings: signer };
    const { key: present } = readPublicKey(await publicKeyOf(repo, signer.key));
    const listed = policy.signers.find(({ key }) => key === present);
    const name = listed?.principals[0];
    if (!name)
      throw new UsageError(
        `Your key is not listed as it is now. Use ${spelled("policy", "add")}, and then remove the old one.`,
      );

    const own = request.passkey
      ? await createPasskey(repo, name, person)
      : await obtainOtherKey(repo, policy, signer.key, { ...request, cwd }, person);
    if (Array.isArray(own)) return { refused, findings: own };

    // A new key is no way to outstay a validity window.
    const until = listed.validBefore
      ? new Date(listed.validBefore * 1000).toISOString().slice(0, 10)
      : undefined;
    const approved = await approvePolicy(
      cwd,
      {
        message:
          request.message ??
          (request.replace ? `rotate the key of ${name}` : `add a spare key for ${name}`),
        key: request.key,
        alone: true,
        async edits(latest) {
          const removed = request.replace
            ? await removeKeys(latest, ({ key }) => key === present)
            : {};
          return addSigner(latest, { name, publicKey: own.publicKey, until }, removed);
        },
      },
      person,
    );
    if (isRefusal(approved)) {
      if (own.created) deleteKey(own.key.id);
      return approved;
    }
    if (request.replace && approved.in_force)
      await saveSetting(repo.top, KEY_SETTING, own.key.setting);
    if (!request.replace && own.key.passkey)
      await saveSetting(repo.top, SPARE_PASSKEY_SETTING, own.key.setting);
    return { ...approved, key: keyName(own.key) };
  });
}

async function obtainOtherKey(
  repo: Repository,
  policy: Policy,
  present: SigningKey,
  request: Enrolment & { cwd: string },
  person: Person,
) {
  // Other repositories may list the old key, so its file is never overwritten.
  const fresh = `${defaultKeyPath()}_${request.replace ? "" : "spare_"}${randomBytes(3).toString("hex")}`;
  const place =
    request.newKey && isOpenpgp(request.newKey)
      ? request.newKey
      : resolve(request.cwd, request.newKey ?? fresh);
  // A key made here gets a passphrase unless the present one has none.
  const unattended =
    policy.settings.allow_unattended_key &&
    (existsSync(place) || (await signsUnattended(repo, present)));
  return obtainKey(repo, place, unattended, person, true);
}
