/** Bytes that are not what OpenSSH writes. The message completes "it is no approval: ...". */
export class BadSignature extends Error {}

/** Reads the fields of RFC 4251. */
export class WireReader {
  private at = 0;

  constructor(private readonly buffer: Buffer) {}

  get offset(): number {
    return this.at;
  }

  get done(): boolean {
    return this.at === this.buffer.length;
  }

  take(length: number): Buffer {
    if (length > this.buffer.length - this.at) throw new BadSignature("its SSH data is cut short");
    this.at += length;
    return this.buffer.subarray(this.at - length, this.at);
  }

  uint32(): number {
    return this.take(4).readUInt32BE();
  }

  uint64(): number {
    return Number(this.take(8).readBigUInt64BE());
  }

  bytes(): Buffer {
    return this.take(this.uint32());
  }

  text(): string {
    return this.bytes().toString();
  }

  /** A positive integer, without its leading zeros. */
  integer(): Buffer {
    const bytes = this.bytes();
    if ((bytes[0] ?? 0) & 0x80) throw new BadSignature("its SSH data holds a negative number");
    const first = bytes.findIndex((byte) => byte !== 0);
    return bytes.subarray(first < 0 ? bytes.length : first);
  }

  texts(): string[] {
    const list = new WireReader(this.bytes());
    const texts: string[] = [];
    while (!list.done) texts.push(list.text());
    return texts;
  }

  end(): void {
    if (!this.done) throw new BadSignature("its SSH data has trailing bytes");
  }
}

export function wireString(content: Buffer | string): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(content)]);
  bytes.writeUInt32BE(bytes.length - 4);
  return bytes;
}
