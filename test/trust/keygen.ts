import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { keyOf } from "../support/people.ts";
import { succeeded } from "../support/repo.ts";
import { exec, scratchFolder, writeFile } from "../support/world.ts";

export const MESSAGE = Buffer.from("Approve the plan\n");

const keygen = (args, input?) =>
  exec("ssh-keygen", args, { input, env: { PATH: process.env.PATH } });

export const openKey = (name, type = "ed25519", bits = undefined) =>
  keyOf(name, { type, bits, passphrase: "" });

export function keygenSigns(key, { namespace = "git", hashName = "sha512" } = {}) {
  return succeeded(
    keygen(["-Y", "sign", "-n", namespace, "-O", `hashalg=${hashName}`, "-f", key], MESSAGE),
  ).stdout;
}

/** Whether OpenSSH takes the signature for ada's, by this allowed_signers line. */
export function keygenAccepts(line, signature, message = MESSAGE, ...options) {
  const folder = scratchFolder();
  writeFile(join(folder, "signers"), `${line}\n`);
  writeFile(join(folder, "signature"), signature);
  const files = ["-f", join(folder, "signers"), "-s", join(folder, "signature")];
  return (
    keygen(["-Y", "verify", "-n", "git", "-I", "ada@example.com", ...files, ...options], message)
      .exitCode === 0
  );
}

/** Returns the certificate's file, which lies beside a copy of the key. */
export function certify(key, authority, ...options) {
  const copy = join(scratchFolder(), "key");
  for (const suffix of ["", ".pub"]) copyFileSync(key + suffix, copy + suffix);
  succeeded(keygen(["-q", "-s", authority, "-I", "test", ...options, `${copy}.pub`]));
  return `${copy}-cert.pub`;
}
