import { sameApproval } from "../../workflow/approval.ts";
import { isChange, type Signed } from "../../workflow/change.ts";
import { git } from "../../workflow/command-line.ts";
import { canonical } from "../../workflow/digest.ts";
import { type Finding, listSome } from "../../workflow/finding.ts";
import type { Delta } from "../../workflow/manifest.ts";
import { ARCHIVE, isUnder } from "../../workflow/paths.ts";
import { identify } from "../../workflow/people.ts";
import { ownApprovals, type Trust } from "../../workflow/policy-chain.ts";
import { isNewFile, type Rule, type Touched } from "../facts.ts";
import { restore } from "../repairs.ts";
import { isSignedStrike, losesOnlyOutput, strikesIn } from "./strikes.ts";

export const recordsKept: Rule = ({ touched, trust }) => {
  const strikes = () => signedStrikes(touched, trust);
  return touched.flatMap((one): Finding[] => {
    for (const earlier of one.before) {
      const fault = faultIn(one, earlier, trust, strikes);
      if (fault)
        return [
          {
            rule: "records-kept",
            path: earlier.folder,
            message: `${earlier.folder} ${fault}.`,
            next: restore(earlier.folder),
          },
        ];
    }
    return [];
  });
};

/** For an open folder of a change that the archive has too. No command could end it a second time. */
export function leftover({ id, folder }: Signed): Finding {
  return {
    rule: "records-kept",
    path: folder,
    message: `${folder} is left over from ${id}, which has ended and is in the archive.`,
    next: {
      actor: "agent",
      repair: "Remove the folder, and commit that",
      command: git("rm", "-rf", "--", folder),
    },
  };
}

/** A strike is made in the commit that brings its vouch. The landing judge asks whether enough people signed. */
function signedStrikes(touched: readonly Touched[], trust: Trust): Delta[] {
  const approvals = touched.flatMap(({ after }) => (after ? soundApprovals(after, trust) : []));
  return strikesIn(approvals.flatMap(({ statement }) => statement?.gates ?? []));
}

function faultIn(
  touched: Touched,
  before: Signed,
  trust: Trust,
  strikes: () => Delta[],
): string | undefined {
  const { after } = touched;
  const archived = isUnder(before.folder, ARCHIVE);
  const sound = soundApprovals(before, trust);
  // What was never a change or an approval may be cleared away.
  if (!before.state && sound.length === 0) return undefined;
  if (!after)
    return archived
      ? "is removed, but the archive only grows"
      : "is removed or unreadable; a change ends by completing or by abandon";

  // A merge may take a struck file from its other parent.
  const isStruck = (file: string) =>
    losesOnlyOutput(before, after, file) &&
    (!isNewFile(touched, file) || isSignedStrike(before, after, file, strikes()));
  const lost = [
    ...sound.filter((kept) => !after.approvals.some((one) => sameApproval(one, kept))),
    ...(isChange(before) && isChange(after)
      ? before.evidence.filter(
          (evidence) =>
            before.files[evidence.file] !== after.files[evidence.file] &&
            !isStruck(evidence.file) &&
            canonical(evidence) !==
              canonical(after.evidence.find(({ file }) => file === evidence.file)),
        )
      : []),
  ];
  if (lost.length > 0) return `loses or alters ${listSome(lost.map(({ file }) => file))}`;

  // A finished change that has not landed may go back, which its journal then records.
  if (!archived || after.journalDigests.length > before.journalDigests.length) return undefined;
  const edited = Object.keys({ ...before.files, ...after.files }).some(
    (file) => isNewFile(touched, file) && (before.state || before.files[file]) && !isStruck(file),
  );
  return edited ? "is edited, but the archive only grows" : undefined;
}

function soundApprovals(record: Signed, trust: Trust) {
  const policies = Object.values(trust.policies);
  const own = ownApprovals(record, trust.root);
  return record.approvals.filter((approval) => {
    const { signature, receipt } = approval;
    if (receipt === trust.root) return true;
    return (
      signature &&
      own.includes(approval) &&
      policies.some((policy) => identify(signature, policy).person)
    );
  });
}
