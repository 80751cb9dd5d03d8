// Runs one command after another for warm.ts, and one hook after another for relay.sh.
const fs = require("node:fs");
const path = require("node:path");
const { callInProcess } = require("./in-process.cjs");
const { receive, send } = require("./pipe.cjs");

const [launcher, folder] = process.argv.slice(2);
const file = (name) => path.join(folder, name);
const requests = fs.openSync(file("requests"), "r");
const answers = fs.openSync(file("answers"), "w");
const { main } = require(path.join(launcher, "../load.js")).load("warm");

const NODE = process.execPath;
/** These write Node's path into the hooks, which is how the hooks come to start the relay. */
const INSTALLS_HOOKS = ["init", "server"];

function runCommand(request) {
  process.execPath = INSTALLS_HOOKS.includes(request.args[0]) ? file("node") : NODE;
  return callInProcess(main, request);
}

async function runHook(pid) {
  const read = (name) => fs.readFileSync(`/proc/${pid}/${name}`, "utf8");
  const wordsIn = (name) => read(name).split("\0").slice(0, -1);
  const [_shell, _relay, _launcher, ...args] = wordsIn("cmdline");
  const env = Object.fromEntries(wordsIn("environ").map((variable) => variable.split(/=(.*)/s)));
  // This process is busy with the hook, so any hook that it sets off must start Node.
  delete env.TEST_WARM;
  const [cwd, input] = [fs.readlinkSync(`/proc/${pid}/cwd`), read("fd/5")];
  const { exitCode, output } = await runCommand({ args, cwd, env, input });
  fs.writeFileSync(file("output"), output);
  return exitCode;
}

async function serve() {
  for (let request = receive(requests); request; request = receive(requests))
    send(answers, await (typeof request === "number" ? runHook(request) : runCommand(request)));
  process.exit(0);
}

serve();
