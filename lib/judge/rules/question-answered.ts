import { isChange } from "../../workflow/change.ts";
import { droppedQuestions } from "../../workflow/proofs/question-answered.ts";
import type { Rule } from "../facts.ts";

export const questionAnswered: Rule = ({ touched }) =>
  touched.flatMap(({ before, after }) =>
    after && isChange(after)
      ? before.filter(isChange).flatMap((earlier) => droppedQuestions(earlier, after))
      : [],
  );
