// Makes a person's passkey, or finds the one that the policy lists.
import { randomBytes } from "node:crypto";
import { basename } from "node:path";
import type { Repository } from "../../git/repository.ts";
import {
  isListedPasskey,
  PASSKEY_TYPE,
  passkeyFrom,
  sshSignatureFrom,
} from "../../trust/passkey.ts";
import { passkeyAsKey, type SigningKey } from "../../trust/signing-key.ts";
import { BadSignature } from "../../trust/ssh-wire.ts";
import { dataToSign, verifySshSignature } from "../../trust/sshsig.ts";
import { skill } from "../../workflow/command-line.ts";
import type { Finding, NextStep } from "../../workflow/finding.ts";
import type { Policy } from "../../workflow/policy.ts";
import type { OwnKey } from "./own-key.ts";
import type { Person } from "./person.ts";

/** Not git's, so that the answer signs no commit. */
const PROBE = "git-skill-probe";

const noPasskey = (message: string, next: Omit<NextStep, "actor">): Finding[] => [
  { rule: "approval-signed", message, next: { actor: "human", ...next } },
];

export async function createPasskey(
  repo: Repository,
  name: string,
  { authenticator, command }: Person,
): Promise<OwnKey | Finding[]> {
  const made = await authenticator?.create?.(`${name} (${basename(repo.top)})`);
  if (!made) return noPasskey("No passkey was made.", { command });
  try {
    const passkey = passkeyFrom(made);
    // `created` is about a file, which could be deleted again.
    return {
      key: passkeyAsKey(passkey),
      publicKey: `${PASSKEY_TYPE} ${passkey.key}`,
      created: false,
    };
  } catch (error) {
    if (!(error instanceof BadSignature)) throw error;
    return noPasskey(`It cannot be used: ${error.message}.`, { command });
  }
}

/** A browser does not tell a passkey's public key twice, so the listed one that verifies its signature is it. */
export async function recognisePasskey(
  { signers }: Policy,
  { authenticator, command }: Person,
): Promise<SigningKey | Finding[]> {
  const listed = signers.filter(isListedPasskey);
  const enrol = { repair: "Ask to enrol one", command: skill("policy", "join", "--passkey") };
  if (listed.length === 0) return noPasskey("The policy lists no passkey.", enrol);

  const message = randomBytes(32);
  const assertion = await authenticator?.sign(dataToSign(PROBE, message));
  if (!assertion) return noPasskey("No passkey was chosen.", { command });
  for (const { key } of listed) {
    try {
      verifySshSignature(sshSignatureFrom(key, PROBE, assertion), message, PROBE);
      return passkeyAsKey({ key, credential: assertion.credential });
    } catch (error) {
      if (!(error instanceof BadSignature)) throw error;
    }
  }
  return noPasskey("That passkey is not among the policy's signers.", enrol);
}
