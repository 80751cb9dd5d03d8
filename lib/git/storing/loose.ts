// Objects as git keeps them before it packs them: a file each. Starting git to write them would take longer than the writing.
import {
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import { errorMessage, Undecided } from "../../errors.ts";
import type { GitObject } from "../cat-file.ts";

/** An object this small fills one block of a disk, compressed or not. */
const MOST_BYTES_FRAMED = 4000;
const ADLER_MODULUS = 65_521;
const READ_ONLY = 0o444;

/** zlib's format. A small object's bytes stay as they are, because loading zlib takes longer than writing its frame. */
export function inZlibFormat(body: Buffer): Buffer {
  if (body.length > MOST_BYTES_FRAMED) return deflateSync(body, { level: 1 });
  // The header, then the last block: its kind, and its length twice.
  const start = Buffer.of(0x78, 0x01, 1, 0, 0, 0, 0);
  start.writeUInt16LE(body.length, 3);
  start.writeUInt16LE(~body.length & 0xffff, 5);

  let [sum, sumOfSums] = [1, 0];
  for (let at = 0; at < body.length; at++) {
    sum += body[at] as number;
    sumOfSums += sum;
  }
  const checksum = Buffer.alloc(4);
  checksum.writeUInt16BE(sumOfSums % ADLER_MODULUS, 0);
  checksum.writeUInt16BE(sum % ADLER_MODULUS, 2);
  return Buffer.concat([start, body, checksum]);
}

const fileOf = (store: string, oid: string) => join(store, oid.slice(0, 2), oid.slice(2));

/** `store` is an `objects` folder. Like git by default, this does not wait for the disk. */
export function writeLoose(store: string, { oid, type, size, body }: GitObject): void {
  const file = fileOf(store, oid);
  if (freshen(file)) return;
  // git gc clears away a file of this name that a killed command has left.
  const draft = join(dirname(file), `tmp_obj_${process.pid}_${oid.slice(2, 10)}`);
  const content = inZlibFormat(Buffer.concat([Buffer.from(`${type} ${size}\0`), body]));
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(draft, content, { mode: READ_ONLY });
    renameSync(draft, file);
  } catch (cause) {
    if (existsSync(draft)) rmSync(draft);
    throw new Undecided(`Cannot store an object in ${store}: ${errorMessage(cause)}`, {
      cause,
    });
  }
}

/** Whether the object is there already. Its new date keeps git gc from pruning it before a ref holds it. */
function freshen(file: string): boolean {
  if (!existsSync(file)) return false;
  try {
    utimesSync(file, new Date(), new Date());
    return true;
  } catch {
    // It is another user's, so ours takes its place.
    return false;
  }
}

/** An object's content, which follows a header. */
export function readLoose(store: string, oid: string): Buffer | undefined {
  const file = fileOf(store, oid);
  if (!existsSync(file)) return undefined;
  const object = inflateSync(readFileSync(file));
  return object.subarray(object.indexOf(0) + 1);
}
