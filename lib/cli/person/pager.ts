import { spawnSync } from "node:child_process";

const PROMPT = "?e(end) Press q to answer:Space for more, q to answer?pb (%pb\\%)..";

/** Shows text in `$PAGER` or less, and says whether that worked. git's own pager setting is a file that an agent can write. */
export function page(text: string, fd: 1 | 2): boolean {
  const { PAGER, LESS = "FRX" } = process.env;
  const [program, args] =
    PAGER && PAGER !== "less"
      ? ["sh", ["-c", PAGER]]
      : ["less", ["-R", "-X", "-K", `-Ps${PROMPT}`]];
  const { status } = spawnSync(program, args, {
    input: `${text}\n`,
    stdio: ["pipe", fd, "ignore"],
    env: { ...process.env, LESS },
  });
  return status === 0;
}
