// Signs as git and ssh-keygen would, in process: ten thousand real unlocks would take minutes.
import { createPrivateKey, createPublicKey, hash, sign } from "node:crypto";
import { wireString } from "../lib/trust/ssh-wire.ts";

const PKCS8_ED25519 = Buffer.from("302e020100300506032b657004220420", "hex");
const wire = (...fields: (string | Buffer)[]) => Buffer.concat(fields.map(wireString));

export function seededSigner(seed: number) {
  const key = createPrivateKey({
    key: Buffer.concat([PKCS8_ED25519, hash("sha256", String(seed), "buffer")]),
    format: "der",
    type: "pkcs8",
  });
  const publicBlob = wire(
    "ssh-ed25519",
    createPublicKey(key).export({ format: "der", type: "spki" }).subarray(-32),
  );
  return {
    publicKey: `ssh-ed25519 ${publicBlob.toString("base64")}`,
    /** Adds a signature to a commit object. */
    signCommit(commit: string): string {
      const signed = Buffer.concat([
        Buffer.from("SSHSIG"),
        wire("git", "", "sha512", hash("sha512", commit, "buffer")),
      ]);
      const signature = wire("ssh-ed25519", sign(null, signed, key));
      const blob = Buffer.concat([
        Buffer.from("SSHSIG\0\0\0\x01"),
        wire(publicBlob, "git", "", "sha512", signature),
      ]);
      const armour = [
        "-----BEGIN SSH SIGNATURE-----",
        ...(blob.toString("base64").match(/.{1,70}/g) ?? []),
        "-----END SSH SIGNATURE-----",
      ];
      return commit.replace("\n\n", `\ngpgsig ${armour.join("\n ")}\n\n`);
    },
  };
}
