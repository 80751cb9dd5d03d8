// Does what a refusal says, to the letter.
import { parse } from "shell-quote";
import { Fault } from "./fault.ts";
import { sync } from "./joining.ts";

const MOST_REPAIRS = 4;
const MOST_STEPS = 6;
const ASKS_FOR_THE_TARGET = /merge the target|up to date with the target/i;
/** A command that succeeds names the next one. These still belong to the repair. */
const GOES_ON = ["check", "advance", "approve"];

/** The first "Next" line: whether it says to update the branch, and its command as arguments. */
function nextStep(output) {
  const line = /^ *Next \(\w+\): (.*)$/m.exec(output)?.[1] ?? "";
  const [, words, command] = /^(.*?)(?:(?:^|: )(git(?:-skill)? .*))?$/.exec(line);
  return {
    line,
    wantsTarget: ASKS_FOR_THE_TARGET.test(words),
    command: command && parse(command.replace("<why>", "As asked")),
  };
}

function take(clone, { wantsTarget, command }) {
  if (wantsTarget) sync(clone);
  if (!command) return { exitCode: 0, output: "" };
  const [program, ...args] = command;
  return program === "git" ? clone.tryGit(...args) : clone.skill(...args);
}

export async function followRepair(clone, refusal) {
  const { team } = clone;
  const signed = team.screens.length;
  let step = nextStep(refusal);
  if (!step.command && !step.wantsTarget)
    throw new Fault("a refusal names no repair to follow", refusal);

  for (let steps = 1; ; steps++) {
    const { exitCode, output } = await take(clone, step);
    if (exitCode !== 0 || steps > MOST_STEPS)
      throw new Fault("a named repair fails", `${step.line}\n${output}`);
    step = nextStep(output);
    if (!step.wantsTarget && !GOES_ON.includes(step.command?.[1])) break;
  }
  team.count("repair followed");
  if (team.screens.length > signed) team.count("signed again");
}

/** Tries until it works, with the named repair after each refusal. `onRefusal` may object to one. */
export async function persist(clone, attempt, onRefusal = () => {}) {
  for (let repairs = 0; ; repairs++) {
    const result = await attempt();
    if (result.exitCode === 0) return result;
    if (repairs === 0) onRefusal(result.output);
    if (repairs === MOST_REPAIRS) throw new Fault("the named repairs lead nowhere", result.output);
    await followRepair(clone, result.output);
  }
}
