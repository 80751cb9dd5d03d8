import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder, writeFile } from "./world.ts";

export const PASSPHRASE = "correct horse";

const pause = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

/** Builds a folder once for the whole run. A worker that asks meanwhile waits, and leaves the processor to the others. */
export function sharedFolder(name, build) {
  const folder = join(process.env.TEST_SCRATCH, name);
  const claim = `${folder}.building`;
  while (!existsSync(folder)) {
    if (mkdirSync(claim, { recursive: true }) === undefined) {
      pause(10);
      continue;
    }
    try {
      if (existsSync(folder)) break;
      const draft = scratchFolder();
      build(draft);
      renameSync(draft, folder);
    } finally {
      rmdirSync(claim);
    }
  }
  return folder;
}

/** One round of key derivation, for the cipher with the shortest key. */
const QUICK_TO_UNLOCK = ["-a", "1", "-Z", "aes128-ctr"];

/** A real key with a passphrase. */
export function keyOf(name, { type = "ed25519", passphrase = PASSPHRASE, bits = undefined } = {}) {
  const folder = sharedFolder(`key-${name}-${type}-${bits}-${passphrase.length}`, (draft) => {
    const size = bits ? ["-b", String(bits)] : [];
    execFileSync("ssh-keygen", [
      "-q",
      "-t",
      type,
      ...size,
      ...QUICK_TO_UNLOCK,
      "-N",
      passphrase,
      "-C",
      name,
      "-f",
      join(draft, "key"),
    ]);
  });
  return join(folder, "key");
}

export const publicKeyOf = (key) =>
  readFileSync(`${key}.pub`, "utf8").split(" ").slice(0, 2).join(" ");

export const signerLine = (name, key = keyOf(name)) => `${name}@example.com ${publicKeyOf(key)}\n`;

/** Stands in for a person who types the passphrase, and notes each unlock in `$HOME/unlocks`. They let checks leave the sandbox. */
export function askpass(home, script = `echo "${PASSPHRASE}"`) {
  const program = join(home, "askpass");
  const agree = 'case $1 in *"outside a sandbox?") exit; esac';
  writeFile(program, `#!/bin/sh\n${agree}\necho >>"$HOME/unlocks"\n${script}\n`, 0o755);
  return { SSH_ASKPASS: program };
}
