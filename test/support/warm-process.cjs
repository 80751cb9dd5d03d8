// Runs one command after another for warm.ts, each with its own folder, environment and output.
const fs = require("node:fs");
const path = require("node:path");
const { receive, send } = require("./pipe.cjs");

const [launcher, requestPipe, answerPipe] = process.argv.slice(2);
const [requests, answers] = [fs.openSync(requestPipe, "r"), fs.openSync(answerPipe, "w")];
const { main } = require(path.join(launcher, "../load.js")).load("warm");

// git-skill writes straight to the descriptors of stdout and stderr.
const { writeSync } = fs;
let printed;
fs.writeSync = (fd, data, ...rest) => {
  if (fd > 2) return writeSync(fd, data, ...rest);
  printed[fd] += data;
  return Buffer.byteLength(data);
};

async function serve() {
  for (let request = receive(requests); request; request = receive(requests)) {
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, request.env);
    process.chdir(request.cwd);
    printed = { 1: "", 2: "" };
    await main(request.args);
    send(answers, { exitCode: process.exitCode, stdout: printed[1], stderr: printed[2] });
  }
  process.exit(0);
}

serve();
