// A FIDO key in software, after OpenSSH's PROTOCOL.u2f, so that a test can choose the flags that it signs.
import { createPrivateKey, createPublicKey, hash, sign } from "node:crypto";

export const [TOUCH, PIN] = [0x01, 0x04];

const TYPE = "sk-ssh-ed25519@openssh.com";
const APPLICATION = "ssh:";
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");
const sha256 = (bytes) => hash("sha256", bytes, "buffer");

export function fields(...parts) {
  return Buffer.concat(
    parts.flatMap((part) => {
      const length = Buffer.alloc(4);
      length.writeUInt32BE(Buffer.byteLength(part));
      return [length, Buffer.from(part)];
    }),
  );
}

export const armour = (blob) =>
  `-----BEGIN SSH SIGNATURE-----\n${blob.toString("base64").replace(/.{1,70}/g, "$&\n")}-----END SSH SIGNATURE-----\n`;

export const unarmour = (text) => Buffer.from(text.replace(/-----.*?-----/g, ""), "base64");

export const signatureBlob = (key, signature, hashName = "sha512") =>
  Buffer.concat([Buffer.from("SSHSIG\0\0\0\x01"), fields(key, "git", "", hashName, signature)]);

export function softwareKey(seed) {
  const secret = createPrivateKey({
    key: Buffer.concat([PKCS8_PREFIX, sha256(seed)]),
    format: "der",
    type: "pkcs8",
  });
  const blob = fields(
    TYPE,
    Buffer.from(createPublicKey(secret).export({ format: "jwk" }).x, "base64url"),
    APPLICATION,
  );
  return {
    line: `${TYPE} ${blob.toString("base64")}`,
    sign(message, flags) {
      const data = Buffer.concat([
        Buffer.from("SSHSIG"),
        fields("git", "", "sha512", hash("sha512", message, "buffer")),
      ]);
      const flagsAndCounter = Buffer.from([flags, 0, 0, 0, 1]);
      const signature = sign(
        null,
        Buffer.concat([sha256(APPLICATION), flagsAndCounter, sha256(data)]),
        secret,
      );
      return armour(signatureBlob(blob, Buffer.concat([fields(TYPE, signature), flagsAndCounter])));
    },
  };
}
