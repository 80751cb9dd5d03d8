import { randomUUID } from "node:crypto";
import { editTree } from "../../git/trees.ts";
import { formatCommit, writeObjects } from "../../git/write.ts";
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
  const { status, stderr } = await repo.run(["update-ref", ref, commit, ""], { accept: [1, 128] });
  const about = { area: "git", subject: "illegal commit" };
  if (status === 0) {
    await repo.run(["update-ref", "-d", ref, commit]);
    const detail =
      "git accepted an illegal commit on a scratch branch, so the hooks do not fire here.";
    return { ...about, status: "problem", detail, repair: "git-skill init" };
  }
  if (stderr.includes("[policy-approved]"))
    return {
      ...about,
      status: "ok",
      detail: "The hooks refused an illegal commit on a scratch branch.",
    };
  const detail = `The trial commit failed before it was judged: ${stderr.trim().split("\n")[0]}`;
  return stderr.includes("git-skill init")
    ? { ...about, status: "problem", detail, repair: "git-skill init" }
    : { ...about, status: "unknown", detail };
}
