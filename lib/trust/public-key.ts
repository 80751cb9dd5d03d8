import { UsageError } from "../errors.ts";
import type { Signer } from "../workflow/policy.ts";
import { parseAllowedSigners } from "./allowed-signers.ts";
import { dearmour, openpgpKeyId } from "./openpgp.ts";
import { fingerprint } from "./ssh-keys.ts";

export interface PublicKey extends Pick<Signer, "type" | "key"> {
  /** As a policy file holds it. */
  text: string;
}

/** Takes an SSH key's line, an armoured OpenPGP key, or what `oneLineKey` made of either. */
export function readPublicKey(written: string): PublicKey {
  const [type = "", encoded = ""] = written.trim().split(/\s+/);
  const armoured = type === "openpgp" ? Buffer.from(encoded, "base64").toString() : written;
  if (armoured.includes("PRIVATE KEY"))
    throw new UsageError("That is a private key. Give the public one.");
  const packets = dearmour(armoured);
  if (packets.length > 0) return { type: "openpgp", key: openpgpKeyId(packets), text: armoured };

  const { signers, problems } = parseAllowedSigners(`someone ${type} ${encoded}`);
  const [signer] = signers;
  if (signer) return { type: signer.type, key: signer.key, text: `${signer.type} ${signer.key}` };
  const { about, text } = problems[0] ?? {};
  const problem = about === "no-key" ? 'expected a file, or text like "ssh-ed25519 AAAA..."' : text;
  throw new UsageError(`That is not a usable public key: ${problem}.`);
}

/** A form that survives being pasted into a chat. */
export function oneLineKey({ type, text }: PublicKey): string {
  return type === "openpgp" ? `openpgp ${Buffer.from(text).toString("base64")}` : text;
}

export function signerFingerprint({ type, key }: Pick<Signer, "type" | "key">): string {
  return type === "openpgp" ? key : fingerprint(key);
}
