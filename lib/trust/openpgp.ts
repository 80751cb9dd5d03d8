import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { finished } from "../git/run.ts";
import { withTemporaryFolder } from "../git/scratch.ts";
import type { Signature } from "../workflow/approval.ts";
import { digestOfBytes } from "../workflow/digest.ts";
import { BadSignature } from "./ssh-wire.ts";

/** The packets of an armoured public key; empty if the text holds none. */
export function dearmour(armoured: string): Buffer {
  const block =
    /-----BEGIN PGP PUBLIC KEY BLOCK-----\s([\s\S]*?)-----END PGP PUBLIC KEY BLOCK-----/.exec(armoured)?.[1] ?? "";
  // Header lines hold a colon, and the checksum line starts with "=".
  const lines = block.split("\n").filter((line) => !line.includes(":") && !line.startsWith("="));
  return Buffer.from(lines.join(""), "base64");
}

/** A key is known by the digest of its packets, so the policy's copy decides on subkeys, expiry and revocation. */
export const openpgpKeyId = (packets: Buffer) => digestOfBytes(packets);

/** Verifies with gpg, in an empty home that holds this one key, with the clock set to the signing time. */
export function verifyOpenpgpSignature(
  signature: string,
  message: Buffer,
  packets: Buffer,
  time: number,
): Promise<Signature> {
  return withTemporaryFolder(async (home) => {
    for (const [name, content] of [
      ["key", packets],
      ["signature", signature],
      ["message", message],
    ] as const) {
      writeFileSync(join(home, name), content);
    }
    // The signature is made after the commit's time is taken, once the person has typed a passphrase.
    const settings = [
      "--batch",
      "--no-autostart",
      "--no-options",
      "--faked-system-time",
      `${time}!`,
      "--ignore-time-conflict",
    ];
    const gpg = (...args: string[]) =>
      finished(
        spawn("gpg", ["--homedir", home, ...settings, "--ignore-valid-from", "--status-fd", "1", ...args], {
          cwd: home,
        }),
      );
    await gpg("--import", "key");
    const { status, stdout } = await gpg("--trust-model", "always", "--verify", "signature", "message");
    if (status !== 0 || !/^\[GNUPG:\] GOODSIG /m.test(stdout.toString())) {
      throw new BadSignature("its OpenPGP signature does not verify, or its key is expired or revoked");
    }
    return { type: "openpgp", key: openpgpKeyId(packets), time };
  });
}
