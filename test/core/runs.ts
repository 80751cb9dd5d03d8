import { describeRuns } from "../../lib/workflow/diff/file-diff.ts";
import { digestLine, splitLines } from "../../lib/workflow/diff/lines.ts";
import { edit } from "./facts.ts";

export const digestsOf = (text) => splitLines(text).map(digestLine);

/** Where two texts differ, by their longest common subsequence. The product asks git. */
function runsBetween(oldText, newText) {
  const [a, b] = [splitLines(oldText), splitLines(newText)];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      common[i][j] =
        a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);

  const runs = [];
  for (let [i, j] = [0, 0]; i < a.length || j < b.length; i++, j++) {
    const [oldStart, newStart] = [i, j];
    while (a[i] !== b[j]) {
      if (i < a.length && (j === b.length || common[i + 1][j] >= common[i][j + 1])) i++;
      else j++;
    }
    if (i > oldStart || j > newStart)
      runs.push({ oldStart, oldCount: i - oldStart, newStart, newCount: j - newStart });
  }
  return runs;
}

export const diffOf = (oldText, newText, fileEdit = edit("a.js", oldText, newText)) =>
  describeRuns(fileEdit, [oldText, newText], runsBetween(oldText, newText));
