import { saveSetting } from "../../git/porcelain.ts";
import { skill } from "../../workflow/command-line.ts";
import { impossible, type Refusal } from "../../workflow/finding.ts";
import { underAgent } from "../transaction/judge-commits.ts";
import { isManual, MANUAL_SETTING, withReader } from "../transaction/session.ts";

/** Reads or sets whether a person's own commits pass in this clone. */
export async function manual(
  cwd: string,
  on: boolean | undefined,
): Promise<{ manual: boolean } | Refusal> {
  if (on === undefined)
    return withReader(cwd, "cached", async ({ repo }) => ({ manual: isManual(repo) }));
  if (on && underAgent()) {
    return impossible("cannot switch manual commits on", "This shell belongs to an agent.", {
      actor: "human",
      repair: "In a terminal of your own, run",
      command: skill("manual", "on"),
    });
  }
  await saveSetting(cwd, MANUAL_SETTING, String(on));
  return { manual: on };
}
