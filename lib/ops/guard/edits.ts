import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { ignoredAmong } from "../../git/ignored.ts";
import { fileAt } from "../../git/trees.ts";
import { permissionToWrite } from "../../judge/rules/code-in-stage.ts";
import { oneWriter } from "../../judge/rules/one-writer.ts";
import { unsignedPolicy } from "../../judge/rules/policy-approved.ts";
import { readUnlanded } from "../../store/history/unlanded.ts";
import { isChange } from "../../workflow/change.ts";
import { skill } from "../../workflow/command-line.ts";
import type { Finding } from "../../workflow/finding.ts";
import { hasWritten } from "../../workflow/ownership.ts";
import { ARCHIVE, isRecordPath, isUnder, recordFolder } from "../../workflow/paths.ts";
import { isGuarded, isPolicyPath } from "../../workflow/policy.ts";
import { reading, type Session } from "../transaction/session.ts";

const WRITTEN_BY_COMMANDS = /^\/(state\.json$|approvals\/|evidence\/)/;
const GUARDS_IN_GIT = /^\.git\/(config$|hooks\/|skill\/)/;

/** What the commit judge would say if an agent edited these paths and committed them. */
export function guardEdits(top: string, paths: string[]): Promise<Finding[]> {
  return reading(top, async (session) => {
    const { settings } = session.trust.current;
    const code = paths.filter((path) => !isUnder(path, ".git") && isGuarded(settings, path));
    const findings = [
      ...paths.filter((path) => isPolicyPath(settings, path)).map(policyEdit),
      ...paths.filter(isToolsOwn).map(recordEdit),
      ...(code.length > 0 ? await codeEdits(session, code) : []),
    ];
    // Resolving a conflict is always legal, and a rebase is judged when it ends.
    return findings.length > 0 && (await session.repo.operationInProgress()) ? [] : findings;
  });
}

function policyEdit(path: string): Finding {
  const finding = unsignedPolicy(path);
  return {
    ...finding,
    next: {
      ...finding.next,
      repair: "Tell the user what to change. They make the edit, and sign it",
    },
  };
}

function isToolsOwn(path: string): boolean {
  if (!isRecordPath(path)) return GUARDS_IN_GIT.test(path);
  return isUnder(path, ARCHIVE) || WRITTEN_BY_COMMANDS.test(path.slice(recordFolder(path)?.length));
}

function recordEdit(path: string): Finding {
  return {
    rule: "records-kept",
    path,
    message: `${path} is written by commands, never by hand.`,
    next: { actor: "agent", repair: "For the command to run now, see", command: skill("next") },
  };
}

async function codeEdits(
  { repo, reader, view, trust, head }: Session,
  paths: string[],
): Promise<Finding[]> {
  const records = await reader.openRecords(view, trust);
  if (
    !records.every(isChange) ||
    (records.length === 0 && trust.current.settings.outside_changes === "report")
  )
    return [];
  const permission = permissionToWrite({ open: records, touched: [], trust });
  const refused = paths.filter(
    (path) => !permission.allows(path) && !isInConflict(join(repo.top, path)),
  );
  const committed = await Promise.all(
    refused.map((path) => fileAt(reader.objects, view.treeish, path)),
  );
  const ignored = await ignoredAmong(
    repo.top,
    refused.filter((_, index) => !committed[index]),
  );
  const rest = refused.filter((path) => !ignored.includes(path));
  if (rest.length > 0) return [permission.refuse(rest)];

  if (records.filter(hasWritten).length < 2) return [];
  const { uncovered } = await readUnlanded(reader, head, trust);
  const edits = [
    ...uncovered.filter(({ path }) => !paths.includes(path)),
    ...paths.filter((path) => !ignored.includes(path)).map((path) => ({ path })),
  ];
  return oneWriter({ open: records, trust, edits });
}

/** A stash or a revert leaves conflicts with no operation in progress. The markers are quicker to find than the index is to read. */
function isInConflict(file: string): boolean {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  return /^<{7} /m.test(readFileSync(file, "latin1"));
}
