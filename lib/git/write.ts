// Making commits: who makes them, their bytes, and git's signature.
import { Undecided } from "../errors.ts";
import type { Repository } from "./repository.ts";
import { finished, spawnGit } from "./run.ts";

export interface Identity {
  author: string;
  committer: string;
}

/** git trims some punctuation from the ends of a name or an address, and drops some within. */
const KEPT_AS_IT_IS = /^(?![ .,:;"'\\])[ -;=?-\uffff]+(?<![ .,:;"'\\])$/;

/** The usual case, in which user.name and user.email say it all. */
function identityInSettings({ config }: Repository): Identity | undefined {
  const [name = "", email = ""] = [config.get("user.name"), config.get("user.email")];
  const isOverridden = ["author", "committer"].some((role) =>
    ["name", "email", "date"].some(
      (part) => config.has(`${role}.${part}`) || `GIT_${role}_${part}`.toUpperCase() in process.env,
    ),
  );
  if (isOverridden || !KEPT_AS_IT_IS.test(name) || !KEPT_AS_IT_IS.test(email)) return undefined;
  const now = new Date();
  const who = `${name} <${email}> ${Math.floor(now.getTime() / 1000)} ${zoneOf(now)}`;
  return { author: who, committer: who };
}

/** Such as +0530. */
function zoneOf(date: Date): string {
  const minutes = Math.abs(date.getTimezoneOffset());
  const digits = String(Math.floor(minutes / 60) * 100 + (minutes % 60)).padStart(4, "0");
  return (date.getTimezoneOffset() > 0 ? "-" : "+") + digits;
}

export async function readIdentity(repo: Repository): Promise<Identity> {
  const usual = identityInSettings(repo);
  if (usual) return usual;
  const isConfigured = repo.config.get("user.name") && repo.config.get("user.email");
  const [author, committer] = await (isConfigured
    ? listedIdentities(repo)
    : strictIdentities(repo));
  if (author && committer) return { author, committer };
  throw new Undecided(
    "git does not know who you are. Set user.name and user.email with git config.",
  );
}

const ROLES = ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"];

/** One process, but it makes up whatever is not set, even where git commit refuses to. */
async function listedIdentities(repo: Repository) {
  const variables = await repo.output(["var", "-l"]);
  return ROLES.map(
    (role) => [...variables.matchAll(new RegExp(`^${role}=(.+ <.+> .*)$`, "gm"))].at(-1)?.[1],
  );
}

function strictIdentities(repo: Repository) {
  return Promise.all(ROLES.map((role) => repo.output(["var", role], { accept: [128] })));
}

export const emailIn = (person: string) => /<(.*)>/.exec(person)?.[1] ?? "";

/** Name and address, less the time. */
export const personIn = (identity: string) => identity.slice(0, identity.lastIndexOf(">") + 1);

export const emailOf = ({ committer }: Identity) => emailIn(committer);

export function formatCommit(
  tree: string,
  parent: string | undefined,
  who: Identity,
  message: string,
  merged: readonly string[] = [],
): string {
  const headers = [
    `tree ${tree}`,
    parent && `parent ${parent}`,
    ...merged.map((other) => `parent ${other}`),
    `author ${who.author}`,
    `committer ${who.committer}`,
  ];
  return `${headers.filter(Boolean).join("\n")}\n\n${message}\n`;
}

/** A commit's bytes with another parent, less its signature, which would no longer hold. */
export function withParent(commit: Buffer, parent: string): Buffer {
  const text = commit.toString("latin1");
  const end = text.indexOf("\n\n");
  const headers = text
    .slice(0, end)
    .split(/\n(?! )/)
    .filter((header) => !/^gpgsig(-sha256)? /.test(header))
    .map((header) => (header.startsWith("parent ") ? `parent ${parent}` : header));
  return Buffer.from(headers.join("\n") + text.slice(end), "latin1");
}

export interface Unsigned {
  tree: string;
  parent: string | undefined;
  message: string;
}

/** The signer may prompt, so it gets our terminal. */
export async function commitSigned(
  repo: Repository,
  { tree, parent, message }: Unsigned,
  key: { format: string; id: string; sshProgram?: string },
  env: NodeJS.ProcessEnv,
): Promise<{ commit: string; failure?: undefined } | { failure: string }> {
  const parents = parent ? ["-p", parent] : [];
  const args = [
    "-c",
    `gpg.format=${key.format}`,
    ...(key.sshProgram ? ["-c", `gpg.ssh.program=${key.sshProgram}`] : []),
    "commit-tree",
    `-S${key.id}`,
    tree,
    ...parents,
    "-m",
    message,
  ];
  const child = spawnGit(args, { cwd: repo.top, env }, ["inherit", "pipe", "pipe"]);
  const { status, stdout, stderr } = await finished(child);
  if (status === 0) return { commit: stdout.toString().trim() };
  const [firstLine = ""] = stderr.trim().split("\n");
  return { failure: firstLine.replace(/^error: /, "") };
}
