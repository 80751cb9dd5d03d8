export const KIT = ".skill";
export const CHANGES = `${KIT}/changes`;
export const ARCHIVE = `${KIT}/archive`;
export const POLICY_RECORDS = `${ARCHIVE}/policy`;
export const POLICY_FILE = `${KIT}/policy.yaml`;
export const SIGNERS_FILE = `${KIT}/allowed_signers`;
export const OPENPGP_KEYS = `${KIT}/openpgp`;

export const workflowFile = (name: string) => `${KIT}/workflows/${name}.yaml`;
export const openFolder = (name: string) => `${CHANGES}/${name}`;

/** An id ends in eight random hex digits. Two of them pick a subfolder, which keeps each git tree small. */
export function archiveFolder(id: string): string {
  return /^policy-[0-9a-f]{8}$/.test(id)
    ? `${POLICY_RECORDS}/${id}`
    : `${ARCHIVE}/${id.slice(-8, -6)}/${id}`;
}

export const isVouchFolder = (folder: string) =>
  /^\.skill\/archive\/[^/]+\/vouch-[0-9a-f]{8}$/.test(folder);

export function isUnder(path: string, folder: string): boolean {
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/");
}

/** The folders that hold a path, nearest first. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index)).reverse();
}

/** Whether a path belongs to a change, open or archived. */
export function isRecordPath(path: string): boolean {
  return isUnder(path, CHANGES) || isUnder(path, ARCHIVE);
}

/** The folder of the change that holds this path. */
export function recordFolder(path: string): string | undefined {
  return /^\.skill\/(?:changes|archive\/[^/]+)\/[^/]+(?=\/)/.exec(path)?.[0];
}

/** Whether some file system would open this path as one inside `.skill`, although git keeps it apart. */
export function imitatesKit(path: string): boolean {
  // Every path is asked, and hardly any could.
  if (!/skill|[^ -~]/i.test(path) || isUnder(path, KIT)) return false;
  const top = path.split(/[/\\:]/, 1)[0] ?? "";
  return /^(\.skill|skill~\d)$/.test(foldName(top));
}

/** A name that is not UTF-8 is kept as U+FFFD and its bytes in hex. This gives the text that a person would see. */
export const withReadableNames = (path: string) =>
  path.replace(/(?<=^|\/)\ufffd([0-9a-f]+)(?=\/|$)/g, (_, hex) =>
    Buffer.from(hex, "hex").toString(),
  );

/** A name as the least careful file system reads it: without case, accents' encoding, invisible marks or final dots. */
export function foldName(name: string): string {
  const plain = /^[ -~]*$/.test(name)
    ? name
    : name.normalize("NFKC").replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return plain
    .toUpperCase()
    .toLowerCase()
    .replace(/(?<![. ])[. ]+$/, "");
}

const MOST_NAME_BYTES = 255;
const MOST_PATH_BYTES = 1000;

/** The archive only grows, so a path there that git or a file system refuses would break every checkout for good. */
export function canBeCheckedOut(path: string): boolean {
  const isSound = (name: string) =>
    Buffer.byteLength(name) <= MOST_NAME_BYTES && !/^(\.git|git~1)(:|$)/.test(foldName(name));
  return Buffer.byteLength(path) <= MOST_PATH_BYTES && path.split(/[/\\]/).every(isSound);
}

/** A name is a folder and a word in commands, in any language. Two names are kept for one-gate changes. */
export function isChangeName(name: string): boolean {
  // Unicode classes take a millisecond to compile, and most names have no need of them.
  const isWord =
    /^[A-Za-z0-9][\w-]{0,59}$/.test(name) || /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,59}$/u.test(name);
  return isWord && !/^(policy|vouch)(-|$)/i.test(name);
}
