import type { Objects } from "../lib/git/objects.ts";
import { inZlibFormat } from "../lib/git/storing/loose.ts";
import { hashHex } from "../lib/workflow/digest.ts";

const PACK_TYPES: Record<string, number> = { commit: 1, tree: 2, blob: 3 };

/** The objects made in memory, as a pack without deltas. */
export function packObjects({ unwritten, format }: Objects): Buffer {
  const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0");
  header.writeUInt32BE(unwritten.size, 8);
  const parts: Buffer[] = [header];
  for (const { type, size, body } of unwritten.values()) {
    // The type and the size's low four bits, then seven bits a byte; a high bit means that more follow.
    const bytes = [((PACK_TYPES[type] ?? 0) << 4) | (size & 15)];
    for (let rest = size >>> 4; rest > 0; rest >>>= 7) bytes.push(rest & 127);
    parts.push(
      Buffer.from(bytes.map((byte, at) => (at < bytes.length - 1 ? byte | 128 : byte))),
      inZlibFormat(body),
    );
  }
  const pack = Buffer.concat(parts);
  return Buffer.concat([pack, Buffer.from(hashHex(format, pack), "hex")]);
}
