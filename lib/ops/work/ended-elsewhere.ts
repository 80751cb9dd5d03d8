// A branch that was left behind still holds as open what someone has finished elsewhere, and landed.
import { leadingTips, readLandingTips } from "../../store/history/target.ts";
import { git } from "../../workflow/command-line.ts";
import { CHANGES, isUnder } from "../../workflow/paths.ts";
import { landsOn, type Session } from "../transaction/session.ts";
import type { Advice } from "./parallel/advice.ts";
import type { Work } from "./work.ts";

/** The target's tip, if its archive has this record. */
export async function targetThatEnded(session: Session, id: string): Promise<string | undefined> {
  const { reader, head, trust } = session;
  const [tip] = leadingTips(await readLandingTips(reader, head, trust));
  return tip && (await reader.hasArchived(await reader.view(tip), id)) ? tip : undefined;
}

export async function adviceIfEnded({
  session,
  committed,
  name,
}: Work): Promise<Advice | undefined> {
  const { repo, head } = session;
  const tip = isUnder(committed.folder, CHANGES) && (await targetThatEnded(session, committed.id));
  // A branch that has that commit has opened the change again, by a revert.
  if (!tip || (await repo.isAncestor(tip, head))) return undefined;
  const target = landsOn(session);
  const summary = `${name} has ended on ${target}, so nothing more can be done for it here.`;
  return (await repo.branch()) === target
    ? { summary, command: git("pull") }
    : { summary: `${summary} Go there, and pull.`, command: git("switch", target) };
}
