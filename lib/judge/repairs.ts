import { git, skill, WHY } from "../workflow/command-line.ts";
import type { NextStep } from "../workflow/finding.ts";

export function restore(path: string): NextStep {
  return {
    actor: "agent",
    repair:
      "Only git-skill writes these files. Put back the last legal version, for a staged edit with",
    command: git("restore", "--source=HEAD", "--staged", "--worktree", "--", path),
  };
}

export const SIGN_POLICY: NextStep = {
  actor: "human",
  repair: "Undo the edit, or sign it",
  command: skill("policy", "approve"),
};

export const VOUCH_COMMAND = skill("vouch", "-m", WHY);

export const updateFrom = (branch = "the target") =>
  `Merge ${branch} into this branch, or rebase on it`;

export const UPDATE = updateFrom();
