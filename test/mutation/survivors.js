// Holds the mutants that survive in lib/judge to the list that explains them.

const JUDGE = "lib/judge/";
const MOST_CHARACTERS = 70;

function oneLine(code) {
  const text = code.replace(/\s+/g, " ");
  return text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text;
}

/** A mutant is named by its code, so that the list outlives edits above it. */
function nameOf({ location: { start, end }, replacement }, source) {
  const lines = source.split("\n").slice(start.line - 1, end.line);
  lines.push(lines.pop().slice(0, end.column - 1));
  return `${oneLine(lines.join("\n").slice(start.column - 1))} → ${oneLine(replacement)}`;
}

/** Each survivor that the list lacks, and each entry that no longer survives, in the files that were mutated. */
export function mismatches(report, explained) {
  const files = Object.entries(report.files).filter(([path]) => path.startsWith(JUDGE));
  return files.flatMap(([path, { source, mutants }]) => {
    const listed = explained.flatMap((entry) => entry.mutants[path.slice(JUDGE.length)] ?? []);
    const unexplained = [];
    for (const mutant of mutants) {
      if (mutant.status !== "Survived" && mutant.status !== "NoCoverage") continue;
      const name = nameOf(mutant, source);
      if (listed.includes(name)) listed.splice(listed.indexOf(name), 1);
      else unexplained.push(`${path}:${mutant.location.start.line} survives: ${name}`);
    }
    return [...unexplained, ...listed.map((name) => `${path} has no such survivor: ${name}`)];
  });
}
