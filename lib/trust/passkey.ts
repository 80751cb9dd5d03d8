// A passkey as an SSH key, and what it signs as an SSH signature, so that git and OpenSSH verify both.
import { createPublicKey } from "node:crypto";
import { isPasskey, parseKey } from "./ssh-keys.ts";
import { BadSignature, WireReader, wireString } from "./ssh-wire.ts";
import { armourSignature } from "./sshsig.ts";
import { PASSKEY_HOST } from "./webauthn.ts";

export const PASSKEY_TYPE = "sk-ecdsa-sha2-nistp256@openssh.com";
const HOST_DIGEST_BYTES = 32;
const FLAGS_AND_COUNTER_BYTES = 5;

export interface Passkey {
  /** The SSH public key, in base64. */
  key: string;
  /** What the browser knows it by, in base64url. It is no secret. */
  credential: string;
}

/** What `navigator.credentials.create` gave. */
export interface NewCredential {
  credential: string;
  /** In DER, as SubjectPublicKeyInfo. */
  publicKey: Buffer;
}

/** What `navigator.credentials.get` gave. */
export interface Assertion {
  credential: string;
  authenticatorData: Buffer;
  clientData: Buffer;
  /** In DER. */
  signature: Buffer;
}

/** The browser's way to the person's passkeys. Each gives undefined if they turn it down. */
export interface Authenticator {
  create?(name: string): Promise<NewCredential | undefined>;
  /** With no credential, the person picks one. */
  sign(challenge: Buffer, credential?: string): Promise<Assertion | undefined>;
}

export function passkeyFrom({ credential, publicKey }: NewCredential): Passkey {
  const { crv, x = "", y = "" } = jwkOf(publicKey);
  if (crv !== "P-256") throw new BadSignature("the passkey is not an ES256 key");
  const coordinates = [x, y].map((coordinate) => Buffer.from(coordinate, "base64url"));
  const point = Buffer.concat([Buffer.of(4), ...coordinates]);
  const blob = Buffer.concat([PASSKEY_TYPE, "nistp256", point, PASSKEY_HOST].map(wireString));
  return { key: blob.toString("base64"), credential };
}

function jwkOf(key: Buffer) {
  try {
    return createPublicKey({ key, format: "der", type: "spki" }).export({ format: "jwk" });
  } catch (cause) {
    throw new BadSignature("the passkey's public key is malformed", { cause });
  }
}

export function isListedPasskey({ type, key }: { type: string; key: string }): boolean {
  return type === PASSKEY_TYPE && isPasskey(parseKey(Buffer.from(key, "base64")));
}

/** It only changes the form. Whether the signature is good is for `verifySshSignature` to say. */
export function sshSignatureFrom(key: string, namespace: string, assertion: Assertion): string {
  const { authenticatorData, clientData, signature } = assertion;
  const signed = new WireReader(authenticatorData);
  signed.take(HOST_DIGEST_BYTES);
  const flagsAndCounter = signed.take(FLAGS_AND_COUNTER_BYTES);
  const [, origin = ""] = /"origin":"([^"]*)"/.exec(clientData.toString()) ?? [];
  const blob = Buffer.concat([
    wireString(`webauthn-${PASSKEY_TYPE}`),
    wireString(Buffer.concat(integersIn(signature).map(wireString))),
    flagsAndCounter,
    ...[origin, clientData, authenticatorData.subarray(signed.offset)].map(wireString),
  ]);
  return armourSignature(Buffer.from(key, "base64"), namespace, blob);
}

/** A sequence of r and s. DER and SSH write an integer alike, and at this size each length is one byte. */
function integersIn(der: Buffer): Buffer[] {
  const [SEQUENCE, INTEGER] = [0x30, 0x02];
  const content = (reader: WireReader, expected: number) => {
    const [tag, length = 0] = reader.take(2);
    if (tag !== expected) throw new BadSignature("its signature is not in a known format");
    return reader.take(length);
  };
  const sequence = new WireReader(content(new WireReader(der), SEQUENCE));
  return [content(sequence, INTEGER), content(sequence, INTEGER)];
}
