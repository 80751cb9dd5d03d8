import { failed, type Parsed } from "./parsed.ts";

/** The signature, then the length and name of the header chunk, which opens with the size. */
const OPENING = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");

export function pngSize(bytes: Buffer): Parsed<{ width: number; height: number }> {
  const at = OPENING.length;
  if (bytes.length < at + 8 || !bytes.subarray(0, at).equals(OPENING))
    return failed("expected a PNG image");
  return { value: { width: bytes.readUInt32BE(at), height: bytes.readUInt32BE(at + 4) } };
}
