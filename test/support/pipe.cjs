// One JSON message at a time over a blocking pipe.
const { readSync, writeSync } = require("node:fs");

exports.send = (fd, message) => {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let done = 0; done < bytes.length; ) done += writeSync(fd, bytes, done);
};

/** Undefined once the other end has closed. */
exports.receive = (fd) => {
  const chunks = [];
  while (chunks.at(-1)?.at(-1) !== 10) {
    const chunk = Buffer.allocUnsafe(1 << 16);
    const length = readSync(fd, chunk);
    if (length === 0) return undefined;
    chunks.push(chunk.subarray(0, length));
  }
  return JSON.parse(Buffer.concat(chunks).toString());
};
