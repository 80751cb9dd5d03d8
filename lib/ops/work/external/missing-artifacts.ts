// An artifact that counts as missing has often been written. This says why it was not taken.
import { join } from "node:path";
import { ignoredAmong } from "../../../git/ignored.ts";
import { filesNamed } from "../../../git/index-file.ts";
import { fileAt } from "../../../git/trees.ts";
import { filesUnder, statOf } from "../../../git/work-tree.ts";
import { withSlashes } from "../../../system/paths.ts";
import type { Change } from "../../../workflow/change.ts";
import { git, skill } from "../../../workflow/command-line.ts";
import { artifactsOf } from "../../../workflow/definition.ts";
import {
  lastPartOf,
  locationOf,
  ownFiles,
  parentOf,
  placesOf,
  readFolder,
} from "../../../workflow/external/places.ts";
import { type Finding, listSome, type NextStep } from "../../../workflow/finding.ts";
import { foldersAbove, isUnder } from "../../../workflow/paths.ts";
import { ADVANCE } from "../../../workflow/proofs/proof.ts";
import type { Session } from "../../transaction/session.ts";
import { externalOnDisk } from "../take-artifacts.ts";

/** Each finding's path is where the artifact is expected. `search` looks through the whole work tree. */
export async function explainMissing(
  session: Session,
  change: Change,
  search: boolean,
): Promise<Finding[]> {
  const folders = externalOnDisk(session.repo.top, change);
  const missing = artifactsOf(change.workflow).filter(({ file, external }) => {
    const artifact = change.artifacts[file];
    return external && !artifact?.digest && artifact?.problems.length === 0;
  });
  const findings = missing.map(async ({ file, optional }, index): Promise<Finding[]> => {
    const isLost = search && folders.length === 0 && index === 0 && !optional;
    const cause = await (isLost
      ? writtenElsewhere(session, change, file)
      : notTaken(session, change, folders, file));
    const path = change.artifacts[file]?.path;
    return cause ? [{ rule: "artifact-complete", path, ...cause }] : [];
  });
  return (await Promise.all(findings)).flat();
}

type Cause = Pick<Finding, "message" | "next">;

const thenAdvance = (repair: string): NextStep => ({
  actor: "agent",
  repair: `${repair}, then run`,
  command: ADVANCE,
});

async function notTaken(
  { repo }: Session,
  change: Change,
  folders: string[],
  file: string,
): Promise<Cause | undefined> {
  const filesAt = (path: string) => {
    const stats = statOf(join(repo.top, path));
    if (!stats?.isDirectory()) return stats ? [path] : [];
    return filesUnder(join(repo.top, path), `${path}/`);
  };
  const writtenAs = (name: string) => folders.flatMap((folder) => filesAt(`${folder}/${name}`));
  const written = writtenAs(file);
  const [first] = written;
  if (!first) return undefined;

  const link = [first, ...foldersAbove(first)].find((path) =>
    statOf(join(repo.top, path))?.isSymbolicLink(),
  );
  if (link)
    return {
      message: `${link} is a link, and git does not commit what it points to.`,
      next: thenAdvance("Put the files themselves there"),
    };
  const inner = foldersAbove(first).find((path) => statOf(join(repo.top, path, ".git")));
  if (inner)
    return {
      message: `${first} belongs to another repository, ${inner}, so nothing here can approve it.`,
      next: {
        actor: "human",
        repair: "Keep the specs in this repository, or use another workflow",
      },
    };
  const ignored = await ignoredAmong(repo.top, written);
  // One repair for all the artifacts, and for nothing else that lies there.
  const documents = artifactsOf(change.workflow)
    .filter(({ external }) => external)
    .flatMap((artifact) => writtenAs(artifact.file));
  if (ignored.length > 0)
    return {
      message: `git ignores ${listSome(ignored)}, and only what is committed can be approved.`,
      next: {
        actor: "agent",
        repair: "It may be private, so ask the user. If it may be committed, run",
        command: git("add", "-f", "--", ...documents.map((path) => `:(top,literal)${path}`)),
      },
    };
  if (isUnder(first, change.externalFolder ?? "")) return undefined;
  return {
    message: `${first} is not in the change's folder, ${change.externalFolder}.`,
    next: thenAdvance("Keep its files in one folder"),
  };
}

/** A file of that name that is new, or whose folder has the change's name, and that no open change has. */
async function writtenElsewhere(
  { repo, reader, head, view, trust }: Session,
  change: Change,
  file: string,
): Promise<Cause | undefined> {
  const { workflow, state } = change;
  const { earlier = [] } = locationOf(state);
  const others = (await reader.openChanges(view, trust)).map(ownFiles);
  const hasName = (folder: string) => placesOf(change).some(({ fits }) => fits(lastPartOf(folder)));
  const found: string[] = [];
  for (const path of await filesNamed(repo, `**/${file}`)) {
    const folder = parentOf(path);
    if (earlier.includes(folder) || others.some((isOwn) => isOwn(path))) continue;
    if (hasName(folder) || !(await fileAt(reader.objects, head, path))) found.push(path);
  }
  const [first] = found;
  if (!first) return undefined;

  const message = `${change.artifacts[file]?.path} is missing, but there is ${listSome(found)}.`;
  const folder = parentOf(first);
  if (!readFolder(workflow, folder))
    return {
      message,
      next: thenAdvance(`If that is this change's, move it to ${change.externalFolder}`),
    };
  // The whole path, as the agent may be in any folder.
  const named = withSlashes(join(repo.top, folder));
  return {
    message,
    next: {
      actor: "agent",
      repair: "If that is this change's, run",
      command: skill(
        "start",
        state.name,
        "--workflow",
        state.workflow,
        "--replace",
        "--folder",
        named,
      ),
    },
  };
}
