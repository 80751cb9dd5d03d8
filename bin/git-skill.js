#!/usr/bin/env node
// CommonJS, because Node's ES module loader alone costs a fifth of a hook's time.
const args = process.argv.slice(2);
const hook = args[0] === "hook" ? args[1] : undefined;

// A runtime takes an exit code as a verdict, so an agent's hook exits 0 whatever goes wrong, loading included.
if (hook === "stop" || hook === "pre-tool" || hook === "context") {
  process.on("uncaughtException", () => process.exit());
  process.on("exit", () => {
    process.exitCode = 0;
  });
}

// With nothing left to do, Node would still take its heap apart page by page.
process.once("beforeExit", () => process.exit());

/** These leave nothing running when they succeed, and so need not wait for a last collection of garbage. */
function endIfDone() {
  const isSelfContained = ["advance", "check", "hook", "next", "status"].includes(args[0] ?? "");
  if (isSelfContained && !process.exitCode) process.exit();
}

/** @param {string} flags @param {string[]} modules Those that the command needs beyond the usual. */
function tuneV8(flags, modules = []) {
  // Once a flag is set, Node can no longer use the code cache of its own modules.
  for (const name of ["child_process", "crypto", "os", "tty", "vm", ...modules]) require(name);
  require("node:v8").setFlagsFromString(flags);
}

/** These run much code a few times each, and compiling it to machine code would cost more than it saves. */
function tuneForShortRun() {
  if (["advance", "approve", "check"].includes(args[0] ?? ""))
    tuneV8("--no-sparkplug --regexp-tier-up-ticks=100");
}

if (args.includes("--web") || args.includes("--passkey")) {
  const isOneDecision = args[0] === "approve";
  // The optimising compiler would take a core from git and the browser, for code that has run by then.
  if (isOneDecision) tuneV8("--no-opt", ["http", "timers/promises"]);
  require("./load.js")
    .loadWithWeb(isOneDecision ? "approve" : "other")
    .main(args);
} else if (hook !== "stop" || process.env.SKILL_COMPLETION_GATE === "1") {
  // The completion gate is off by default, and then costs no more than starting Node.
  tuneForShortRun();
  require("./load.js")
    .load(hook ? `hook-${hook}` : args[0])
    .main(args)
    .then(endIfDone);
}
