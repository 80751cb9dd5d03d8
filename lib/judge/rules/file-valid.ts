import { isChange, type Signed } from "../../workflow/change.ts";
import { artifactsOf } from "../../workflow/definition.ts";
import type { Finding } from "../../workflow/finding.ts";
import { isRegularFile } from "../../workflow/manifest.ts";
import { isRecordPath, isUnder, POLICY_RECORDS, recordFolder } from "../../workflow/paths.ts";
import { isNewFile, type Rule, type Touched } from "../facts.ts";

export const fileValid: Rule = ({ deltas, touched }) => [
  ...deltas
    .filter((delta) => delta.new && isRecordPath(delta.path) && !recordFolder(delta.path))
    .map(({ path }) => misplaced(path)),
  ...touched.flatMap(newFaults),
];

function newFaults(touched: Touched): Finding[] {
  const { before, after } = touched;
  if (!after) return [];
  const faultsOf = (record: Signed) => [
    ...record.problems,
    ...(isChange(record)
      ? Object.values(record.artifacts).flatMap(({ problems }) => problems)
      : []),
  ];
  const known = new Set(before.flatMap(faultsOf).map(({ message }) => message));
  // No approval covers these folders, so they must not become a place to keep code.
  const strangers = Object.entries(after.files)
    .filter(
      ([file, entry]) =>
        isNewFile(touched, file) && !(isRegularFile(entry) && belongs(after, file)),
    )
    .map(([file]) => misplaced(`${after.folder}/${file}`));
  return [
    ...faultsOf(after).filter(({ message }) => !known.has(message)),
    ...(after.problems.length > 0 ? [] : strangers),
  ];
}

function belongs(record: Signed, file: string): boolean {
  if (/^approvals\/[^/]+\.json$/.test(file)) return true;
  if (!isChange(record))
    return (
      isUnder(record.folder, POLICY_RECORDS) &&
      /^(policy\.yaml|allowed_signers|openpgp\/[^/]+\.asc)$/.test(file)
    );
  if (/^(state\.json|(evidence|requests)\/[^/]+\.json|previews\/.+)$/.test(file)) return true;
  return artifactsOf(record.workflow).some(
    (artifact) => !artifact.external && isUnder(file, artifact.file),
  );
}

function misplaced(path: string): Finding {
  return {
    rule: "file-valid",
    path,
    message: `${path} does not belong there: a change holds only its artifacts, previews/ and git-skill's records, as regular files.`,
    next: { actor: "agent", repair: "Leave it out of the commit" },
  };
}
