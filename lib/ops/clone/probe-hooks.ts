import { randomUUID } from "node:crypto";
import { moveRefs } from "../../git/refs.ts";
import { writeObjects } from "../../git/storing/write-objects.ts";
import { editTree } from "../../git/trees.ts";
import { formatCommit } from "../../git/write.ts";
import { spelled } from "../../runnable.ts";
import { plainFile } from "../../workflow/manifest.ts";
import { KIT } from "../../workflow/paths.ts";
import type { Session } from "../transaction/session.ts";
import type { Diagnosis } from "./diagnosis.ts";

/** The watcher leaves these alone. */
export const PROBE_BRANCHES = "refs/heads/git-skill-doctor-";

/** Tries to put an unsigned policy edit, which no setting tolerates, on a scratch branch. Index and files are not used. */
export async function probeHooks({ repo, head }: Session): Promise<Diagnosis> {
  const { objects } = repo;
  const id = randomUUID();
  const tree = await editTree(objects, head, [
    [`${KIT}/doctor-probe`, plainFile(objects.add("blob", id))],
  ]);
  const who = `git-skill doctor <> ${Math.floor(Date.now() / 1000)} +0000`;
  const commit = objects.add(
    "commit",
    formatCommit(tree, head, { author: who, committer: who }, "Probe the hooks"),
  );
  await writeObjects(repo);

  const ref = PROBE_BRANCHES + id;
  const reason = "probe the hooks";
  const complaint = await moveRefs(repo, [{ ref, to: commit, from: null }], { reason });
  const about = { area: "git", subject: "illegal commit" };
  if (complaint === undefined) {
    await moveRefs(repo, [{ ref, to: null, from: commit }], { reason });
    const detail =
      "git accepted an illegal commit on a scratch branch, so the hooks do not fire here.";
    return { ...about, status: "problem", detail, repair: spelled("init") };
  }
  if (complaint.includes("[policy-approved]"))
    return {
      ...about,
      status: "ok",
      detail: "The hooks refused an illegal commit on a scratch branch.",
    };
  const detail = `The trial commit failed before it was judged: ${complaint.split("\n")[0]}`;
  return complaint.includes("[hooks-installed]")
    ? { ...about, status: "problem", detail, repair: spelled("init") }
    : { ...about, status: "unknown", detail };
}
