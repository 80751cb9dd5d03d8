import { Undecided } from "../errors.ts";
import { isFolder, modeOf, oidOf } from "../workflow/manifest.ts";

/** Maps a name to its entry, "mode oid". */
export type Tree = ReadonlyMap<string, string>;

const NOT_UTF8 = "\uFFFD";
const NO_NAMES = ["", ".", ".."];

/** Takes a name or path as Latin-1 bytes. One that is not UTF-8 is escaped, so that no two read the same. */
export function decodePath(bytes: string): string {
  if (!/[\x80-\xff]/.test(bytes)) return bytes;
  return bytes.replace(/[^/]+/g, (name) => {
    const text = Buffer.from(name, "latin1").toString();
    return text.includes(NOT_UTF8) ? NOT_UTF8 + Buffer.from(name, "latin1").toString("hex") : text;
  });
}

function encodeName(name: string): Buffer {
  return name.startsWith(NOT_UTF8) ? Buffer.from(name.slice(1), "hex") : Buffer.from(name);
}

export const isUtf8Path = (path: string) => !path.includes(NOT_UTF8);

/** The bytes that git and the file system know a path by. */
export function encodePath(path: string): Buffer {
  if (isUtf8Path(path)) return Buffer.from(path);
  const bytes = path.split("/").map((name) => encodeName(name).toString("latin1"));
  return Buffer.from(bytes.join("/"), "latin1");
}

export function parseTree(body: Buffer, oid: string): Tree {
  const text = body.toString("latin1");
  const hex = body.toString("hex");
  const tree = new Map<string, string>();
  let previous = "";
  for (let at = 0; at < text.length; ) {
    const space = text.indexOf(" ", at);
    const end = text.indexOf("\0", space) + 1;
    const [bytes, written] = [text.slice(space + 1, end - 1), text.slice(at, space)];
    const mode = canonicalMode(written);
    const [name, order] = [decodePath(bytes), isFolder(mode) ? `${bytes}/` : bytes];
    // With entries repeated, out of order or holding a slash, git's commands disagree on what a path is.
    const odd =
      order <= previous || tree.has(name) || bytes.includes("/") || NO_NAMES.includes(bytes);
    // A longer mode overflows, and not as it does in git.
    const hasMode = written === "100644" || written === "40000" || /^[0-7]{1,7}$/.test(written);
    if (space < 0 || end === 0 || odd || !hasMode)
      throw new Undecided(`Tree ${oid} is malformed. Check git fsck.`);
    tree.set(name, `${mode} ${hex.slice(end * 2, end * 2 + oid.length)}`);
    [previous, at] = [order, end + oid.length / 2];
  }
  return tree;
}

/** Reads a mode as git's own diff does. */
function canonicalMode(mode: string): string {
  if (mode === "100644") return mode;
  const bits = Number.parseInt(mode, 8);
  const kind = bits & 0o170000;
  if (kind === 0o100000) return bits & 0o100 ? "100755" : "100644";
  if (kind === 0o040000) return "040000";
  return kind === 0o120000 ? "120000" : "160000";
}

export function formatTree(tree: Tree): Buffer {
  const rows = [...tree].map(([name, entry]) => {
    const bytes = encodeName(name).toString("latin1");
    const row = `${modeOf(entry).replace(/^0/, "")} ${bytes}\0${Buffer.from(oidOf(entry), "hex").toString("latin1")}`;
    return { order: isFolder(entry) ? `${bytes}/` : bytes, row };
  });
  rows.sort((a, b) => (a.order < b.order ? -1 : 1));
  return Buffer.from(rows.map(({ row }) => row).join(""), "latin1");
}
