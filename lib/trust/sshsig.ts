import { hash } from "node:crypto";
import type { Signature } from "../workflow/approval.ts";
import { parseKey, verifyWithKey } from "./ssh-keys.ts";
import { BadSignature, WireReader, wireString } from "./ssh-wire.ts";

const MAGIC = Buffer.from("SSHSIG");
const VERSION = Buffer.of(0, 0, 0, 1);
const OUR_HASH = "sha512";

/** Verifies an armoured signature in OpenSSH's PROTOCOL.sshsig format. Throws BadSignature unless it is good. */
export function verifySshSignature(
  armoured: string,
  message: Buffer,
  namespace: string,
): Omit<Signature, "time"> {
  const body =
    /^-----BEGIN SSH SIGNATURE-----\n([A-Za-z0-9+/=\n]+)-----END SSH SIGNATURE-----\s*$/.exec(
      armoured,
    )?.[1];
  const reader = new WireReader(Buffer.from(body ?? "", "base64"));
  if (!body || !reader.take(6).equals(MAGIC) || reader.uint32() !== 1)
    throw new BadSignature("its signature is not in a known format");
  const key = parseKey(reader.bytes());
  const [signedNamespace, reserved, hashName, signature] = [
    reader.text(),
    reader.bytes(),
    reader.text(),
    reader.bytes(),
  ];
  reader.end();
  if (signedNamespace !== namespace)
    throw new BadSignature("its signature was made for another purpose");
  if (hashName !== "sha256" && hashName !== "sha512")
    throw new BadSignature(`the hash ${hashName.slice(0, 20)} is not supported`);

  const data = dataToSign(namespace, message, hashName, reserved);
  const attested = verifyWithKey(key, data, signature);
  return { type: key.type, key: key.key, certificate: key.certificate, ...attested };
}

/** What a key signs for a message. */
export function dataToSign(
  namespace: string,
  message: Buffer,
  hashName = OUR_HASH,
  reserved: Buffer | string = "",
): Buffer {
  const fields = [namespace, reserved, hashName, hash(hashName, message, "buffer")];
  return Buffer.concat([MAGIC, ...fields.map(wireString)]);
}

/** Takes a key's signature over `dataToSign`. */
export function armourSignature(key: Buffer, namespace: string, signature: Buffer): string {
  const fields = [key, namespace, "", OUR_HASH, signature].map(wireString);
  const body = Buffer.concat([MAGIC, VERSION, ...fields]).toString("base64");
  const lines = body.replace(/.{1,70}/g, "$&\n");
  return `-----BEGIN SSH SIGNATURE-----\n${lines}-----END SSH SIGNATURE-----\n`;
}
