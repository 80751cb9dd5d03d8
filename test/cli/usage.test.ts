// Reading a command line. Only the last test needs a process.
import { expect, test } from "vitest";
import { unknownCommand } from "../../lib/cli/help/usage.ts";
import { parse } from "../../lib/cli/parse.ts";
import { commands, findCommand } from "../../lib/cli/registry.ts";
import { UsageError } from "../../lib/errors.ts";
import { useRealCommand } from "../support/cold.ts";
import { Repo } from "../support/repo.ts";
import { scratchFolder } from "../support/world.ts";

async function read(line) {
  const [name, ...words] = line.split(" ");
  return parse(name, await findCommand(name), words);
}

test.each([
  ["aprove", "Did you mean approve?"],
  ["stauts", "Did you mean status?"],
  ["re", "Did you mean reject or reply or reopen or request or review?"],
  ["--change", "Options go after the command."],
])("%s is no command", (name, message) => {
  expect(unknownCommand(name, Object.keys(commands)).message).toContain(message);
});

test.each([
  ["verify --re-run", "Did you mean --rerun?"],
  ["start x --workfow=quick", 'Unknown option "--workfow". Did you mean --workflow?'],
  ["next -json", "Did you mean --json?"],
  ["approve -yes", 'Unknown option "-yes". Did you mean --yes?'],
  ["next --json=1", "--json takes no value."],
  ["next now", 'Unexpected argument "now".'],
  ["start x --workflow", "argument missing"],
  ["completion bsah", "Did you mean bash?"],
  ["manual maybe", 'Expected on or off, found "maybe".'],
  ["review --format htm", 'found "htm". Did you mean html?'],
  ["agents", "Missing <action>. Expected install, uninstall or normalize."],
  ["agents instal", "Did you mean install?"],
  ["agents help", 'Unknown action "help".'],
  ["agents install --usr", "Did you mean --user?"],
  ["policy constructor", 'Unknown action "constructor".'],
  ["policy --jsn", "Did you mean --json?"],
  ["policy add ada", "Missing <key>."],
  ["policy show all", 'Unexpected argument "all".'],
  ["policy --authority", "Only policy add takes --authority."],
  ["server install a b", 'Unexpected argument "b".'],
  // The pre-tool hook lets an agent ask for help, so these must never sign.
  ["vouch -m --help --yes", "--message needs a value."],
  ["vouch -ym -h", "--message needs a value."],
  ["vouch -y-message --help", "--message needs a value."],
  ["policy approve --message --dry-run", "--message needs a value."],
])("%s is bad usage", async (line, message) => {
  const error = await read(line).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain(message);
});

test("options stand anywhere, repeat, and keep a value that is joined to them", async () => {
  const { subcommands } = await findCommand("policy");
  const gate = await read("policy --required 2 gate --json result -ym why ada");
  expect(gate.action).toBe(subcommands.gate);
  expect(gate.invocation).toMatchObject({ args: ["result", "ada"], json: true });
  expect(["required", "message"].map(gate.invocation.value)).toEqual(["2", "why"]);
  expect(gate.invocation.flag("yes")).toBe(true);
  expect((await read("policy --json")).action).toBe(subcommands.show);

  const { invocation } = await read("ci --setup a github --setup=-b --key x --key y");
  expect([invocation.values("setup"), invocation.value("key")]).toEqual([["a", "-b"], "y"]);
  expect((await read("vouch --message=--json --json")).invocation.value("message")).toBe("--json");
  expect((await read("request -m why -- --help")).invocation.args).toEqual(["--help"]);
  expect((await read("policy remove -- -x")).invocation.args).toEqual(["-x"]);
});

test.each(["start --help", "agents -h", "policy add --help", "approve -yh", "log --format x -h"])(
  "%s asks for help, and runs nothing",
  async (line) => expect((await read(line)).action).toBeUndefined(),
);

test.each([
  [["help", "verfiy"], "Did you mean verify?"],
  [["constructor"], 'Unknown command "constructor".\nSee git-skill help.'],
  [["start"], "Missing <name>.\nUsage: git-skill start <name>"],
  [["reject"], "Say why"],
  [["wait", "--timeout", "soon"], "such as 30s"],
  [["\x1b[2J"], "<U+001B>[2J"],
])("%j exits 2, with only a message on stderr", (args, message) => {
  useRealCommand();
  expect(new Repo(scratchFolder()).human.run(...args)).toMatchObject({
    exitCode: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});
