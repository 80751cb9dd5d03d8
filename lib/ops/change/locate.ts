// What `start` records about where another tool keeps the new change.
import { join, relative } from "node:path";
import { UsageError } from "../../errors.ts";
import { commitsTouching } from "../../git/commits.ts";
import { filesNamed } from "../../git/index-file.ts";
import { folderAt, listFiles } from "../../git/trees.ts";
import { statOf } from "../../git/work-tree.ts";
import { readArtifact } from "../../store/read/artifact.ts";
import { findExternal } from "../../store/read/change.ts";
import { nativePath, pathUnder, realPath, withSlashes } from "../../system/paths.ts";
import { openItems, type Todo } from "../../workflow/artifacts.ts";
import { skill } from "../../workflow/command-line.ts";
import { artifactsOf, type Workflow } from "../../workflow/definition.ts";
import {
  inProject,
  type Location,
  locationOf,
  type Placed,
  parentOf,
  placesOf,
  readFolder,
} from "../../workflow/external/places.ts";
import { impossible, listSome, type Refusal } from "../../workflow/finding.ts";
import type { State } from "../../workflow/journal.ts";
import { foldersAbove } from "../../workflow/paths.ts";
import type { Session } from "../transaction/session.ts";

interface Asked {
  cwd: string;
  /** As `--folder` gave it. */
  folder?: string | undefined;
  /** The open change that this one replaces. */
  replaced?: State | undefined;
}

/** The state with the change's location in its first entry, where there is anything to say. */
export async function located(
  session: Session,
  { workflow, state }: Placed,
  asked: Asked,
): Promise<State | Refusal> {
  if (!workflow.folder) {
    if (asked.folder === undefined) return state;
    throw new UsageError(
      `--folder names another tool's folder, and the workflow ${state.workflow} uses none.`,
    );
  }
  const at = (location: Location): Placed => ({ workflow, state: withLocation(state, location) });
  const kept = asked.replaced?.workflow === state.workflow ? locationOf(asked.replaced) : undefined;
  if (kept && asked.folder === undefined) return withLocation(state, kept);

  const { top } = session.repo;
  const fromTop = (path: string) => pathUnder(realPath(top), nativePath(realPath(asked.cwd), path));
  const chosen = asked.folder === undefined ? undefined : fromTop(asked.folder);
  const location =
    chosen === undefined
      ? { project: await projectAround(session, workflow, fromTop(".")) }
      : locationNamed(top, workflow, chosen);

  const finished = await finishedFolders(session, at(location));
  const earlier = finished.filter((folder) => folder !== chosen);
  const inTheWay = placesOf(at(location))
    .flatMap(({ parent, name, isArchive }) => (isArchive ? [] : `${parent}/${name}`))
    .find((folder) => earlier.includes(folder));
  if (inTheWay && chosen === undefined) return nameIsUsed(state, inTheWay, asked.cwd, top);

  const found = { ...location, earlier: earlier.length > 0 ? earlier : undefined };
  const since = workflow.scope && (kept?.since ?? (await writtenAgainst(session, at(found))));
  return withLocation(state, { ...found, since });
}

function withLocation(state: State, location: Location): State {
  if (Object.values(location).every((value) => value === undefined)) return state;
  return { ...state, journal: state.journal.map((entry) => ({ ...entry, location })) };
}

const hasFolder = (top: string, path: string) => statOf(join(top, path))?.isDirectory() ?? false;

/** The nearest of the tool's projects above `here`, or else the repository's only one. Undefined for the top. */
async function projectAround(
  { repo }: Session,
  { marker, folder = [] }: Workflow,
  here: string,
): Promise<string | undefined> {
  if (!marker) return undefined;
  const around = here ? [here, ...foldersAbove(here)] : [];
  const nearest = around.find((one) => hasFolder(repo.top, `${one}/${marker}`));
  if (nearest) return nearest;
  if ([marker, ...folder.map(parentOf)].some((one) => hasFolder(repo.top, one))) return undefined;

  const marked = await filesNamed(repo, `**/${marker}/**`);
  const projects = new Set(marked.map((path) => path.slice(0, path.indexOf(`/${marker}/`))));
  if (projects.size <= 1) return [...projects][0];
  throw new UsageError(
    `Several projects have a ${marker} folder: ${listSome([...projects])}. Start the change in one of them, or give its folder with --folder.`,
  );
}

function locationNamed(top: string, workflow: Workflow, folder: string): Location {
  const { marker, folder: patterns = [] } = workflow;
  const location = readFolder(workflow, folder);
  if (!location)
    throw new UsageError(
      `${folder || "."} is no place for a change of this workflow. It expects ${patterns.join(" or ")}.`,
    );
  const { project } = location;
  if (!project || (marker && hasFolder(top, inProject(project, marker)))) return location;
  const why = marker ? `has no ${marker} folder` : "is not the top of the repository";
  throw new UsageError(`${folder} is in no project of this workflow: ${project} ${why}.`);
}

/** The committed folders with this name that are archived, or have no task left. */
async function finishedFolders(session: Session, change: Placed): Promise<string[]> {
  const { reader, head } = session;
  const finished: string[] = [];
  for (const { parent, fits, isArchive } of placesOf(change)) {
    const siblings = await reader.objects.tree(await folderAt(reader.objects, head, parent));
    for (const name of [...siblings.keys()].filter(fits)) {
      const folder = `${parent}/${name}`;
      if (isArchive || (await hasNoTaskLeft(session, change, folder))) finished.push(folder);
    }
  }
  return finished;
}

async function hasNoTaskLeft(
  { reader, head, trust }: Session,
  { workflow }: Placed,
  folder: string,
): Promise<boolean> {
  const tasks = artifactsOf(workflow).find(({ kind, external }) => external && kind === "todo");
  if (!tasks) return false;
  const files = await listFiles(reader.objects, await folderAt(reader.objects, head, folder));
  const { value } = await readArtifact(reader, tasks, folder, files, trust.current);
  const items = (value as Todo | undefined)?.items ?? [];
  return items.length > 0 && openItems(items).length === 0;
}

function nameIsUsed({ name, workflow }: State, folder: string, cwd: string, top: string): Refusal {
  const fromHere = withSlashes(relative(cwd, join(top, folder))) || ".";
  return impossible(
    `cannot start ${name}`,
    `${folder} is a finished change: it has no task left.`,
    {
      actor: "agent",
      repair: "Choose another name. If the user wants more work in that very folder, run",
      command: skill("start", name, "--workflow", workflow, "--folder", fromHere),
    },
  );
}

/** A proposal may have lain in the repository for months before anybody starts on it. */
async function writtenAgainst({ repo, reader, head }: Session, change: Placed): Promise<string> {
  const { folder, tree } = await findExternal(reader, head, change);
  const [last = head] = tree ? await commitsTouching(repo, head, folder, { most: 1 }) : [];
  return last;
}
