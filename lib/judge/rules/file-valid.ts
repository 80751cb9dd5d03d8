import { isChange, type Signed } from "../../workflow/change.ts";
import { type Finding, newAmong } from "../../workflow/finding.ts";
import { isNewFile, type Rule, type Touched } from "../facts.ts";
import { liesInNoFolder, roleOf } from "./record-files.ts";

export const fileValid: Rule = ({ deltas, touched }) => [
  ...deltas.filter(liesInNoFolder).map(({ path }) => misplaced(path)),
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
  const workflow = isChange(after) ? after.workflow : undefined;
  const strangers = Object.keys(after.files)
    .filter((file) => isNewFile(touched, file) && !roleOf(after, workflow, file))
    .map((file) => misplaced(`${after.folder}/${file}`));
  return [
    ...newAmong(faultsOf(after), before.flatMap(faultsOf)),
    ...(after.problems.length > 0 ? [] : strangers),
  ];
}

function misplaced(path: string): Finding {
  return {
    rule: "file-valid",
    path,
    message: `${path} does not belong there: a change holds only its artifacts, previews/ and git-skill's records, as regular files.`,
    next: { actor: "agent", repair: "Leave it out of the commit" },
  };
}
