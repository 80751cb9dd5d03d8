import { skill, WHY } from "../command-line.ts";
import { RESULT } from "../definition.ts";
import { standingRejection } from "../trace/comments.ts";
import type { Proof } from "./proof.ts";

/** A result that was turned down comes back only with an edit of its code or a reply. Rewording the review is neither. */
export const commentAnswered: Proof = (stage, { change, trust, code }) => {
  if (!stage.writes || !code?.edits) return [];
  if (stage.id !== change.workflow.stages.findLast(({ writes }) => writes)?.id) return [];
  const { seen, comments = [] } = standingRejection(change, RESULT, trust) ?? {};
  const isUnedited = seen?.edits === code.edits;
  const [first] = comments;
  if (!first || !isUnedited || comments.some(({ reply }) => reply)) return [];
  return [
    {
      rule: "comment-answered",
      message: "This is the code that was rejected, with no edit and no reply.",
      next: {
        actor: "agent",
        repair: "Make and commit the edit, or say why none is needed",
        command: skill("reply", first.id, "-m", WHY),
      },
    },
  ];
};
