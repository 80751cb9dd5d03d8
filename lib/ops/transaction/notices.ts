import type { Trust } from "../../workflow/policy-chain.ts";

/** What weakens a repository's guarantees. Every report shows these. */
export function trustNotices({ current, rootGrant }: Trust): string[] {
  return [
    current.settings.allow_unattended_key &&
      "The policy allows a key that signs unattended, so an agent could approve its own work.",
    current.settings.outside_changes === "report" &&
      "The policy only reports code outside any change.",
    rootGrant.replaces &&
      `Trust starts at a new root, which replaced ${rootGrant.replaces}. Earlier history is taken as it stands.`,
  ].filter((notice) => typeof notice === "string");
}
