import { UsageError } from "../../errors.ts";
import { type Landed, land } from "../../ops/land/land.ts";
import { printableLine } from "../../report/text/printable.ts";
import { spelled } from "../../runnable.ts";
import { type Command, outcome } from "../command.ts";

export const command: Command = {
  summary: "Put a finished change on the local target, as one commit",
  description:
    "It takes this branch's newest finished change or vouch. With --change, it may be on any local branch. It needs no\n" +
    "signature, pushes nothing, and changes nothing unless the landing judge agrees.\n\n" +
    "A branch stays as it is. On the target itself, only the change's unpushed commits are replaced. The old tip is kept\n" +
    "under refs/skill/landed/.",
  options: {
    message: {
      short: "m",
      value: "SUBJECT",
      help: "The commit's subject, instead of one in the repository's style",
    },
  },
  examples: [
    "git-skill land",
    "git-skill land --change export-orders",
    'git-skill land -m "feat: export orders"',
  ],
  progress: "landing",
  async run({ cwd, change, value }) {
    const subject = value("message")?.trim();
    if (subject === "") throw new UsageError("-m takes the commit's subject.");
    return outcome(await land(cwd, { change, subject }), formatLanded);
  },
};

const commits = (count: number) => `${count} commit${count === 1 ? "" : "s"}`;

function formatLanded(landed: Landed): string {
  const { change, target, commit, subject, folded, unfolded, kept, left } = landed;
  const undo = spelled("rollback", "--change", change);
  const partly = `It follows ${commits(unfolded)} of the change that could not be folded in, so git revert would undo only a part. This undoes it all: ${undo}`;
  return [
    `Landed ${change} on ${target} as ${commit.slice(0, 8)}: ${subject}`,
    `It stands for ${commits(folded)}, kept in ${kept}. Nothing was pushed.`,
    ...(unfolded > 0 ? [partly] : []),
    ...(left > 0 ? [`Its branch has ${commits(left)} after it that ${target} still lacks.`] : []),
  ]
    .map(printableLine)
    .join("\n");
}
