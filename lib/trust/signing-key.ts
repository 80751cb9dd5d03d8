import { spawn } from "node:child_process";
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { Undecided, UsageError } from "../errors.ts";
import type { Repository } from "../git/repository.ts";
import { finished } from "../git/run.ts";
import { withTemporaryFolder } from "../git/scratch.ts";
import { spelled } from "../runnable.ts";
import { PASSKEY_TYPE, type Passkey } from "./passkey.ts";
import { fingerprint } from "./ssh-keys.ts";

export const KEY_SETTING = "skill.key";
/** A passkey that was enrolled beside the clone's key. The page prefers it. */
export const SPARE_PASSKEY_SETTING = "skill.passkey";
const OPENPGP_PREFIX = "openpgp:";
const PASSKEY = /^passkey:([A-Za-z0-9+/]+=*):([\w-]+)$/;
/** An agent that has not answered by then is waiting for a person. */
const AGENT_PATIENCE_MS = 3000;

export interface SigningKey {
  format: "ssh" | "openpgp";
  /** As `skill.key` holds it: a file's path, "openpgp:" and a key id, or "passkey:" and a passkey. */
  setting: string;
  /** As git's `user.signingkey` takes it. For a passkey, a name to show. */
  id: string;
  passkey?: Passkey;
}

export function passkeyAsKey(passkey: Passkey): SigningKey {
  const setting = `passkey:${passkey.key}:${passkey.credential}`;
  return { format: "ssh", setting, id: `passkey ${fingerprint(passkey.key)}`, passkey };
}

/** What to call a key in a report. */
export const keyName = ({ passkey, id, setting }: SigningKey) => (passkey ? id : setting);

export const isOpenpgp = (written: string) => written.startsWith(OPENPGP_PREFIX);

export function signingKey(written: string, cwd: string): SigningKey {
  const [, key, credential] = PASSKEY.exec(written) ?? [];
  if (key && credential) return passkeyAsKey({ key, credential });
  if (isOpenpgp(written))
    return { format: "openpgp", setting: written, id: written.slice(OPENPGP_PREFIX.length) };
  const path = resolve(cwd, written.replace(/^~(?=\/)/, homedir()));
  if (!existsSync(path))
    throw new UsageError(
      `There is no key at ${path}. Name yours with: ${spelled("init", "--key", "PATH")}`,
    );
  return { format: "ssh", setting: path, id: path };
}

/** Kept apart from the everyday signing key, which git uses without asking. */
export function defaultKeyPath(unattended = false): string {
  return join(homedir(), ".ssh", unattended ? "git-skill_unattended" : "git-skill_ed25519");
}

export function configuredKey(repo: Repository): SigningKey | undefined {
  const written = repo.config.get(KEY_SETTING) ?? [defaultKeyPath()].find(existsSync);
  return written ? signingKey(written, repo.top) : undefined;
}

export function hasTerminal(): boolean {
  try {
    closeSync(openSync("/dev/tty", "r"));
    return true;
  } catch {
    return process.stdin.isTTY === true;
  }
}

/** OpenSSH uses SSH_ASKPASS by itself only under a graphical session. */
export function askpassEnv(): NodeJS.ProcessEnv {
  const { SSH_ASKPASS, SSH_ASKPASS_REQUIRE } = process.env;
  return SSH_ASKPASS && !SSH_ASKPASS_REQUIRE && !hasTerminal()
    ? { SSH_ASKPASS_REQUIRE: "force" }
    : {};
}

async function keygen(args: string[]): Promise<string> {
  const child = spawn("ssh-keygen", args, {
    stdio: ["inherit", "pipe", "pipe"],
    env: { ...process.env, ...askpassEnv() },
  });
  const { status, stdout, stderr } = await finished(child);
  if (status !== 0) throw new Undecided(`ssh-keygen failed: ${stderr.trim()}`);
  return stdout.toString();
}

/** Makes an Ed25519 key. ssh-keygen asks for its passphrase, unless it is to sign unattended. */
export async function createKey(path: string, unattended: boolean): Promise<void> {
  // ssh-keygen would overwrite it, and it may be all that names a key held in an agent.
  if (existsSync(`${path}.pub`))
    throw new UsageError(
      `${path}.pub exists without its private key. Move it away, or name another key.`,
    );
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  await keygen([
    "-q",
    "-t",
    "ed25519",
    "-C",
    "git-skill approvals",
    "-f",
    path,
    ...(unattended ? ["-N", ""] : []),
  ]);
}

export function deleteKey(path: string): void {
  for (const file of [path, `${path}.pub`]) rmSync(file, { force: true });
}

const gpgProgram = ({ config }: Repository) =>
  config.get("gpg.openpgp.program") ?? config.get("gpg.program") ?? "gpg";

/** "type base64" for an SSH key, or the armoured OpenPGP key. */
export async function publicKeyOf(repo: Repository, key: SigningKey): Promise<string> {
  if (key.passkey) return `${PASSKEY_TYPE} ${key.passkey.key}`;
  if (key.format === "openpgp") {
    const exported = await finished(
      spawn(gpgProgram(repo), [
        "--armor",
        "--export-options",
        "export-minimal",
        "--export",
        "--",
        key.id,
      ]),
    );
    if (exported.stdout.length === 0) throw new UsageError(`gpg has no key ${key.id}.`);
    return exported.stdout.toString();
  }
  const file = [`${key.id}.pub`, key.id].find(existsSync) ?? key.id;
  const text = readFileSync(file, "utf8");
  const line = text.includes("PRIVATE KEY") ? await keygen(["-y", "-f", key.id]) : text;
  return line.trim().split(/\s+/).slice(0, 2).join(" ");
}

/** Tries a signature with every prompt switched off. Success proves that no person is needed; failure holds only for now. */
export async function signsUnattended(repo: Repository, key: SigningKey): Promise<boolean> {
  // Every verifier demands that it checked the person.
  if (key.passkey) return false;
  const env = { ...process.env, SSH_ASKPASS: "false", SSH_ASKPASS_REQUIRE: "force" };
  // A new session has no terminal to ask on.
  const succeeds = async (
    program: string,
    args: string[],
    options: { env: NodeJS.ProcessEnv; timeout?: number },
  ) => (await finished(spawn(program, args, { detached: true, ...options }), "probe")).status === 0;
  if (key.format === "openpgp") {
    return succeeds(
      gpgProgram(repo),
      ["--batch", "--pinentry-mode", "error", "--detach-sign", "--local-user", key.id],
      { env },
    );
  }

  // A probe would make a security key blink. Its signature says whether it was touched.
  const publicFile = [`${key.id}.pub`, key.id].find(existsSync) ?? key.id;
  if (readFileSync(publicFile, "utf8").startsWith("sk-")) return false;
  const sign = ["-Y", "sign", "-n", "git-skill-probe", "-f", key.id];
  const program = repo.config.get("gpg.ssh.program");
  const results = await Promise.all([
    succeeds("ssh-keygen", sign, { env: { ...env, SSH_AUTH_SOCK: undefined } }),
    process.env.SSH_AUTH_SOCK && succeeds("ssh-keygen", sign, { env, timeout: AGENT_PATIENCE_MS }),
    program &&
      withTemporaryFolder((folder) => {
        // Other signing programs take a file, as git gives them one.
        writeFileSync(join(folder, "probe"), "probe");
        return succeeds(program, [...sign, join(folder, "probe")], {
          env,
          timeout: AGENT_PATIENCE_MS,
        });
      }),
  ]);
  return results.includes(true);
}
