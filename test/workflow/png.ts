/** The opening of a PNG file that is 800 pixels high. */
export function png(width) {
  const bytes = Buffer.from("89504e470d0a1a0a0000000d494844520000000000000320", "hex");
  bytes.writeUInt32BE(width, 16);
  return bytes;
}
