// What a person learns from the text of a signing screen, and from nothing else.
import { functionOpenedBy } from "./trees.ts";

/** An indented line lies in the function above it. Any other lies at the top of its file. */
export const placeOf = (text, above) => (/^\s+\S/.test(text) ? above : "");

/**
 * `added` and `removed` hold `{ path, place, text }`. `renames` holds files and `relabels`
 * functions, as `{ from, to }`: a new first line puts the rest of a body in another function.
 */
export function readScreen(screen) {
  const shown = { paths: [], renames: [], relabels: [], added: [], removed: [] };
  let path;
  let renamedFrom;
  /** The function that the hunk has reached, in the old text and in the new. */
  let sides;

  for (const fullRow of unfold(screen).split("\n")) {
    const row = /^ {2}\| ?(.*)$/.exec(fullRow)?.[1];
    if (row === undefined || row.startsWith("file ")) {
      path = row?.slice("file ".length);
      sides = undefined;
      if (path) shown.paths.push(path);
    } else if (!path) continue;
    else if (row.startsWith("rename from ")) renamedFrom = row.slice("rename from ".length);
    else if (row.startsWith("rename to ")) {
      path = row.slice("rename to ".length);
      shown.paths.push(renamedFrom, path);
      shown.renames.push({ from: renamedFrom, to: path });
    } else if (row.startsWith("@@")) sides = startHunk(row, sides);
    else if (sides) readLine(shown, path, sides, row);
  }
  return shown;
}

/** A long run of one line, or of spaces, is shown as a count. */
function unfold(screen) {
  return screen
    .replace(/^(.*\n) {2}~ (\d+) more \w+ lines?\n/gm, (_, row, more) =>
      row.repeat(1 + Number(more)),
    )
    .replace(/ <(\d+) spaces> /g, (_, count) => " ".repeat(Number(count)));
}

function startHunk(row, earlier) {
  const heading = row.replace(/^@@.*?@@ ?/, "").split(" > ");
  const name = heading.map(functionOpenedBy).findLast(Boolean) ?? "";
  // An earlier hunk may have given this function another first line.
  if (earlier && name === earlier.old) return earlier;
  return { old: name, new: name };
}

function readLine(shown, path, sides, row) {
  const [sign, text] = [row[0], row.slice(1)];
  const isOld = sign === "-" || sign === " ";
  const isNew = sign === "+" || sign === " ";
  if (isOld) sides.old = functionOpenedBy(text) ?? sides.old;
  if (isNew) sides.new = functionOpenedBy(text) ?? sides.new;

  const [from, to] = [placeOf(text, sides.old), placeOf(text, sides.new)];
  if (sign === "-") shown.removed.push({ path, place: from, text });
  if (sign === "+") shown.added.push({ path, place: to, text });
  if (sign === " " && from !== to) shown.relabels.push({ path, from, to });
}
