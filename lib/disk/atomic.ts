// write-file-atomic and atomically take a short write for a whole one, so on a full disk they put
// half a file in place. writeFileSync goes on until it gets the error.
import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { errorMessage, Undecided } from "../errors.ts";

export interface WriteOptions {
  /** By default a file keeps its mode and its owner. */
  mode?: number;
  /** It can be made again, so it need not outlast a power cut. */
  disposable?: boolean;
  /** Moves away what has this name, link or file, once the new content is safely on disk. */
  makeWay?(): void;
}

/** Whatever stops this, the file has its old content or the new. A link stays a link. */
export function writeAtomically(
  name: string,
  content: string | Buffer,
  { mode, disposable, makeWay }: WriteOptions = {},
): void {
  const file = makeWay ? name : endOfLinks(name);
  const old = makeWay ? undefined : statSync(file, { throwIfNoEntry: false });
  const draft = join(dirname(file), `.${basename(file)}.${process.pid}.git-skill`);
  try {
    // A rename would not notice that the file is read-only.
    if (old) accessSync(file, constants.W_OK);
    mkdirSync(dirname(file), { recursive: true });
    if (!disposable) removeDrafts(file);
    writeFileSync(draft, content, { mode: mode ?? old?.mode, flush: !disposable });
    if (old && process.getuid?.() === 0) chownSync(draft, old.uid, old.gid);
    // The umask has had its say in a new file's mode.
    if (old && mode === undefined) chmodSync(draft, old.mode);
    makeWay?.();
    renameSync(draft, file);
  } catch (cause) {
    if (existsSync(draft)) rmSync(draft);
    throw new Undecided(`Cannot write ${name}, so it is as it was: ${errorMessage(cause)}`, {
      cause,
    });
  }
}

/** What a killed command left beside the file. */
function removeDrafts(file: string): void {
  for (const name of readdirSync(dirname(file)))
    if (/^\.(.+)\.\d+\.git-skill$/.exec(name)?.[1] === basename(file))
      rmSync(join(dirname(file), name), { force: true });
}

function endOfLinks(file: string): string {
  if (!lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) return file;
  if (statSync(file, { throwIfNoEntry: false })) return realpathSync(file);
  return endOfLinks(resolve(realpathSync(dirname(file)), readlinkSync(file)));
}
