#!/usr/bin/env node
// CommonJS, because Node's ES module loader alone costs a fifth of a hook's time.
const args = process.argv.slice(2);

require("./load.js")
  .load(args[0] === "hook" ? `hook-${args[1]}` : args[0])
  .main(args);
