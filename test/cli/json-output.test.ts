import { expect, onTestFinished, test } from "vitest";
import { useRealCommand } from "../support/cold.ts";
import { keyOf } from "../support/people.ts";
import { plainRepo, Repo, repoAt, SPEC } from "../support/repo.ts";
import { scratchFolder } from "../support/world.ts";
import { manifest } from "./installed-copy.ts";
import { conforming, outputSchema } from "./output-schema.ts";
import { eventually } from "./terminal.ts";

const output = (who, name, ...args) => conforming(name, who.json(name, ...args));

test("help and the version, and every command that help lists has a schema", () => {
  const { human } = new Repo(scratchFolder());
  expect(conforming("version", human.json("--version")).version).toBe(manifest.version);
  const { commands } = output(human, "help");
  // These two take no --json.
  const withoutSchema = commands.map(({ name }) => name).filter((name) => !outputSchema(name));
  expect(withoutSchema).toEqual(["run", "hook"]);
  const policy = commands.find(({ name }) => name === "policy");
  expect(policy.actions).toContainEqual(expect.objectContaining({ syntax: "add <name> <key>..." }));
  expect(conforming("help", human.json("policy", "--help")).commands).toEqual([policy]);
});

test("setting up and agreeing on requirements", () => {
  const repo = plainRepo();
  const { agent, human } = repo;
  output(human, "init", "--key", keyOf("alice"), "--check", "true", "--yes");
  output(human, "manual");
  output(human, "completion", "zsh");
  output(agent, "next");
  output(agent, "start", "csv");
  repo.artifact("design-spec.json", {
    ...SPEC,
    questions: [{ id: "q", question: "Which?", options: ["a", "b"] }],
  });
  expect(output(agent, "next").question).toBeDefined();
  output(human, "inbox");
  output(human, "answer", "a");
  repo.artifact("design-spec.json", SPEC);
  output(agent, "advance");
  output(human, "inbox");
  output(agent, "wait", "--timeout", "0");
  output(human, "reject", "goal", "-m", "Too vague");
  output(agent, "reply", "c1", "-m", "It is all that was asked");
  output(human, "approve", "--yes");
  output(human, "reopen", "requirements_discovery");
  output(agent, "status");
});

test("writing, checking and taking back code", () => {
  const repo = repoAt("checked");
  const { agent, human } = repo;
  output(agent, "request", "README.md", "-m", "Document it");
  repo.commit({ "src/export.js": "BROKEN\n" });
  expect(output(agent, "check").ok).toBe(false);
  expect(output(agent, "verify").ok).toBe(false);
  output(agent, "status");
  output(agent, "rollback");
  expect(output(agent, "check").ok).toBe(true);
  output(agent, "abandon");
  repo.write({ "README.md": "By hand\n" });
  repo.git("add", "README.md");
  output(human, "vouch", "-m", "Reword", "--yes");
  expect(output(agent, "verify", "--rerun").ok).toBe(true);
});

test("each line of the watcher", async () => {
  const repo = repoAt("requirements_discovery");
  const watcher = repo.human.background("watch", "--json");
  onTestFinished(() => void watcher.child.kill());
  const heard = (event) => eventually(() => expect(watcher.output).toContain(`"event":"${event}"`));
  await heard("ready");
  repo.commit({ "src/early.js": "1\n" }, "hooks-off");
  await heard("rejected");
  repo.artifact("design-spec.json", "{");
  await heard("invalid");
  for (const line of watcher.output.trim().split("\n")) conforming("watch", JSON.parse(line));
});

test("a refusal is exit code 1, and fits no command's schema", () => {
  const { exitCode, stdout, stderr } = repoAt("requirements_discovery").agent.run(
    "advance",
    "--json",
  );
  expect([exitCode, stderr]).toEqual([1, ""]);
  expect(outputSchema("advance")(conforming("refusal", JSON.parse(stdout)))).toBe(false);
});

function midMerge() {
  const repo = repoAt("requirements_discovery");
  repo.write({ ".git/MERGE_HEAD": `${repo.head()}\n` });
  return repo;
}

test.each([
  [2, "an unknown command", () => plainRepo(), ["nope"], "Unknown command"],
  [2, "an unknown change", () => repoAt("initialised"), ["wait", "--change", "nope"], '"nope"'],
  [
    2,
    "an unknown gate",
    () => repoAt("requirements_waiting_confirmation"),
    ["approve", "nope"],
    "no gate",
  ],
  [
    2,
    "a range that names no commit",
    () => repoAt("initialised"),
    ["verify", "nope..HEAD"],
    '"nope"',
  ],
  [3, "a folder outside git", () => new Repo(scratchFolder()), ["status"], "Not a git repository"],
  [3, "a repository without git-skill", () => plainRepo(), ["next"], "git-skill init"],
  [
    3,
    "a clone with no pin",
    () => repoAt("initialised").clone("bob", { init: false }),
    ["verify"],
    "--root",
  ],
  [3, "a merge in progress", midMerge, ["advance"], "merge is in progress"],
])("exit code %i: %s", (code, _, makeRepo, args, message) => {
  const { human } = makeRepo();
  useRealCommand();
  const [text, json] = [human.run(...args), human.run(...args, "--json")];
  expect(text).toMatchObject({
    exitCode: code,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
  expect(json).toMatchObject({ exitCode: code, stderr: "" });
  expect(conforming("error", JSON.parse(json.stdout)).error).toBe(text.stderr.trim());
});
