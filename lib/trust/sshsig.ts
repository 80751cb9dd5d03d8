import { hash } from "node:crypto";
import type { Signature } from "../workflow/approval.ts";
import { parseKey, verifyWithKey } from "./ssh-keys.ts";
import { BadSignature, WireReader, wireString } from "./ssh-wire.ts";

const MAGIC = Buffer.from("SSHSIG");
const TOUCH = 0x01;
const PIN = 0x04;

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

  const fields = [namespace, reserved, hashName, hash(hashName, message, "buffer")];
  const flags = verifyWithKey(key, Buffer.concat([MAGIC, ...fields.map(wireString)]), signature);
  const attested =
    flags === undefined ? {} : { touch: (flags & TOUCH) !== 0, pin: (flags & PIN) !== 0 };
  return { type: key.type, key: key.key, certificate: key.certificate, ...attested };
}
