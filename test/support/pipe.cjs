// One line at a time over a blocking pipe. Answers are JSON.
const { execFileSync, spawn } = require("node:child_process");
const { openSync, readSync, writeSync } = require("node:fs");
const { join } = require("node:path");

/**
 * Starts a program in `folder`, with no terminal and no environment. It must open the pipes "requests" and
 * "answers" there, in that order, and end when the first is closed.
 */
exports.connect = (folder, program, args) => {
  const [requests, answers] = [join(folder, "requests"), join(folder, "answers")];
  execFileSync("mkfifo", [requests, answers]);
  spawn(program, args, { cwd: folder, detached: true, stdio: "ignore", env: {} }).unref();
  return { requests: openSync(requests, "w"), answers: openSync(answers, "r") };
};

exports.sendText = (fd, text) => {
  const bytes = Buffer.from(`${text}\n`);
  for (let done = 0; done < bytes.length; ) done += writeSync(fd, bytes, done);
};

exports.send = (fd, message) => exports.sendText(fd, JSON.stringify(message));

/** Undefined once the other end has closed. */
exports.receive = (fd) => {
  const chunks = [];
  while (chunks.at(-1)?.at(-1) !== 10) {
    const chunk = Buffer.allocUnsafe(4000);
    const length = readSync(fd, chunk);
    if (length === 0) return undefined;
    chunks.push(chunk.subarray(0, length));
  }
  return JSON.parse(Buffer.concat(chunks).toString());
};
