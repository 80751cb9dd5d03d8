// Runs a command of git-skill inside this process, which is several times cheaper than starting Node.
const fs = require("node:fs");
const { Readable } = require("node:stream");
const { shareShell } = require("./shell.cjs");

shareShell();

/** git-skill writes straight to the descriptors of stdout and stderr. `output` has both, in order. */
function captureOutput() {
  const { writeSync } = fs;
  const printed = { stdout: "", stderr: "", output: "" };
  fs.writeSync = (fd, data, ...rest) => {
    if (fd > 2) return writeSync(fd, data, ...rest);
    printed[fd === 1 ? "stdout" : "stderr"] += data;
    printed.output += data;
    return Buffer.byteLength(data);
  };
  return () => {
    fs.writeSync = writeSync;
    return printed;
  };
}

/** git-skill reads its input as a stream, or straight from the descriptor. */
function feedInput(input) {
  const { readFileSync } = fs;
  Object.defineProperty(process, "stdin", { value: Readable.from([input]), configurable: true });
  fs.readFileSync = (file, ...rest) => (file === 0 ? input : readFileSync(file, ...rest));
  return () => {
    fs.readFileSync = readFileSync;
  };
}

function moveTo({ cwd, env }) {
  for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
}

/** Lends the whole process to the command, so only one call may run at a time. */
exports.callInProcess = async (main, { args, cwd, env, input = "" }) => {
  const before = { cwd: process.cwd(), env: { ...process.env } };
  const stopCapturing = captureOutput();
  const stopFeeding = feedInput(input);
  moveTo({ cwd, env });

  await main(args);

  const { exitCode } = process;
  process.exitCode = 0;
  stopFeeding();
  moveTo(before);
  return { exitCode, ...stopCapturing() };
};
