import { folderAt, listFiles } from "../../git/trees.ts";
import { LIMITS } from "../../store/parse/limits.ts";
import type { Change } from "../../workflow/change.ts";
import { gatesFrom } from "../../workflow/definition.ts";
import type { Finding } from "../../workflow/finding.ts";
import { matcher } from "../../workflow/globs.ts";
import { type Entry, isRegularFile, type Manifest, oidOf } from "../../workflow/manifest.ts";
import { isUnder } from "../../workflow/paths.ts";
import type { Session } from "../transaction/session.ts";

const REQUIREMENT = /^### ?Requirement:/i;
/** How a change's spec gives a requirement a new name. */
const RENAMED = /^(?:[-*+] )?TO: ?`?(.*?)`?$/;

/**
 * OpenSpec merges a change's requirements into the project's specs, which no gate but the result covers.
 * So each line that a requirement gains there must be one that was approved.
 */
export async function unapprovedRequirements(
  session: Session,
  change: Change,
  manifest: Manifest,
): Promise<Finding[]> {
  const isShared = matcher(change.workflow.scope ?? []);
  const merged = manifest.filter(({ path }) => path.endsWith(".md") && isShared(path));
  if (merged.length === 0) return [];

  const { objects } = session.reader;
  const linesOf = async (entry: Entry) =>
    (isRegularFile(entry)
      ? (await objects.require(oidOf(entry), LIMITS.jsonBytes)).body.toString()
      : ""
    )
      .split(/\r\n?|\n/)
      .map((line) => line.trim().replace(/\s+/g, " "));
  const approvedLines = (
    await Promise.all((await gatedFiles(session, change, manifest)).map(linesOf))
  ).flat();
  const approved = new Set(
    approvedLines.map((line) => RENAMED.exec(line)?.[1] ?? line).map(withoutBullet),
  );

  const findings = merged.map(async ({ path, old, new: entry }): Promise<Finding[]> => {
    const [before, after] = await Promise.all([linesOf(old), linesOf(entry)]);
    const known = new Set(before.map(withoutBullet));
    let inRequirement = false;
    const index = after.findIndex((line) => {
      inRequirement = REQUIREMENT.test(line) || (inRequirement && !line.startsWith("## "));
      return (
        inRequirement &&
        line !== "" &&
        !known.has(withoutBullet(line)) &&
        !approved.has(withoutBullet(line))
      );
    });
    if (index < 0) return [];
    return [
      {
        rule: "file-valid",
        path,
        message: `${path}:${index + 1}: this line of a requirement is not in the approved specs of ${change.state.name}.`,
        next: {
          actor: "agent",
          repair: "Restore it, or write it in the change's own spec too, which asks for approval",
        },
      },
    ];
  });
  return (await Promise.all(findings)).flat();
}

/** A formatter may change the bullet. */
const withoutBullet = (line: string) => line.replace(/^[-*+] /, "");

/** The files in the tool's folder that gates cover. The manifest holds what is newer than HEAD. */
async function gatedFiles(
  { reader, head }: Session,
  change: Change,
  manifest: Manifest,
): Promise<Entry[]> {
  const folder = change.externalFolder ?? "";
  const committed = await listFiles(reader.objects, await folderAt(reader.objects, head, folder));
  const files = new Map<string, Entry>([
    ...Object.entries(committed).map(([file, entry]) => [`${folder}/${file}`, entry] as const),
    ...manifest.map(({ path, new: entry }) => [path, entry] as const),
  ]);
  const subjects = gatesFrom(change.workflow).flatMap((gate) => gate.subjects ?? []);
  const gated = subjects.flatMap((subject) => change.artifacts[subject]?.path ?? []);
  return [...files].flatMap(([path, entry]) =>
    gated.some((one) => isUnder(path, one)) ? [entry] : [],
  );
}
