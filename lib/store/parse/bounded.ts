import { Script } from "node:vm";
import { errorCode } from "../../errors.ts";
import { LIMITS, TOO_DEEP } from "./limits.ts";
import { failed, type Parsed } from "./parsed.ts";

const slot = globalThis as { gitSkillParse?: () => unknown };

/**
 * Runs a parser that some inputs make very slow, such as Markdown's or a user's regular expression.
 * Only a script can be interrupted, so one calls it. `parse` must be safe to run again.
 */
export function bounded<T>(parse: () => Parsed<T>): Parsed<T> {
  const script = new Script("gitSkillParse()");
  const started = process.cpuUsage();
  slot.gitSkillParse = parse;
  try {
    // A busy or sleeping machine runs the clock out too, and must not change a verdict.
    for (
      let timeout = Math.ceil(LIMITS.parseSeconds * 1100);
      process.cpuUsage(started).user < LIMITS.parseSeconds * 1e6;
      timeout *= 2
    ) {
      try {
        return script.runInThisContext({ timeout, displayErrors: false });
      } catch (error) {
        if (error instanceof RangeError) return failed(TOO_DEEP);
        if (errorCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      }
    }
    return failed(
      `it takes longer to read than the limit of ${LIMITS.parseSeconds} seconds; make it simpler`,
    );
  } finally {
    delete slot.gitSkillParse;
  }
}
