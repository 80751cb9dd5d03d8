// What a signature says about a file's lines, and where those hunks may land.
import { canHead, depthBefore, depthOfText, type Line } from "./lines.ts";
import type { Outline } from "./outline.ts";

const USUAL_CONTEXT = 3;
const MOST_CONTEXT = 48;

/** Where two texts differ: how many lines come before, and how many are replaced, on each side. */
export interface Run {
  oldStart: number;
  oldCount: number;
  newStart: number;
  newCount: number;
}

/** One run of changed lines, with all that the screen showed around it. */
export interface Hunk {
  /** How many lines of the old content come before it. */
  at: number;
  under: Line[];
  /** How deep it stands. Absent where that cannot be told, and every heading above it counts. */
  depth?: number;
  /** The digest of every heading above it. `under` stops at its own depth, which its author chooses. */
  within: string;
  before: Line[];
  removed: Line[];
  added: Line[];
  after: Line[];
  /** The fewest lines on each side that single it out. Absent where no amount does: then it cannot be moved. */
  near?: number;
}

/** One side of a diff. */
export interface Side {
  texts: readonly string[];
  lines: readonly Line[];
}

export interface ShownHunk extends Hunk {
  run: Run;
  /** The indexes of `under` in the old content. */
  headings: number[];
}

export function makeHunk(run: Run, outline: Outline, before: Side, after: Side): ShownHunk {
  const { oldStart: at, oldCount, newStart, newCount } = run;
  const { depth, linesRead } = depthOfRun(run, before, after);
  const headings = outline.headings(at, depth);

  const under = headings.map((index) => before.lines[index] as Line);
  const removed = before.lines.slice(at, at + oldCount);
  const within = outline.placeOf(at);
  const withContext = (width: number) => ({
    at,
    under,
    depth,
    within,
    before: outline.before(at, width),
    removed,
    added: after.lines.slice(newStart, newStart + newCount),
    after: outline.after(at + oldCount, Math.max(width, linesRead)),
  });

  const widest = withContext(MOST_CONTEXT);
  // Where the result stood elsewhere already, it would later pass for this hunk, made.
  const singlesOut = (width: number) =>
    placesOf(outline, widest, removed, width).length === 1 &&
    placesOf(outline, widest, widest.added, width).every((gap) => liesWithin(gap, at, removed));
  let near: number | undefined;
  for (
    let width = widthToCode(run, before);
    !near && width <= MOST_CONTEXT;
    width += Math.ceil(width / 4)
  )
    if (singlesOut(width)) near = width;
  return { ...withContext(Math.max(USUAL_CONTEXT, near ?? 0)), near, run, headings };
}

/** Whether a gap touches the lines that start at another. */
const liesWithin = (gap: number, start: number, lines: readonly Line[]) =>
  gap >= start && gap <= start + lines.length;

/** Comments and blank lines could stand in any block, so they alone never single out a place. */
function widthToCode({ oldStart, oldCount }: Run, { texts }: Side): number {
  const isCodeOrEnd = (at: number) => {
    const text = texts[at];
    return text === undefined || depthBefore(text) !== undefined;
  };
  const end = oldStart + oldCount;
  if (texts.slice(oldStart, end).some(canHead)) return 1;
  let width = 1;
  while (width < MOST_CONTEXT && !isCodeOrEnd(oldStart - width) && !isCodeOrEnd(end + width - 1))
    width++;
  return width;
}

/**
 * The old lines count too, so that a new line which is not indented still lies in its function. Those that it reads
 * after the run become context, or made-up content there could take a heading off the screen.
 */
function depthOfRun(run: Run, before: Side, after: Side): { depth?: number; linesRead: number } {
  const end = run.oldStart + run.oldCount;
  const removed = before.texts.slice(run.oldStart, end);
  const added = after.texts.slice(run.newStart, run.newStart + run.newCount);
  const firstLines = [removed, added].flatMap(
    (texts) => texts.find(canHead) ?? texts.find((text) => text.trim()) ?? [],
  );
  const depth = Math.max(...firstLines.map(depthOfText));
  if (removed.some(canHead)) return { depth, linesRead: 0 };

  for (let linesRead = 1; linesRead <= MOST_CONTEXT; linesRead++) {
    const text = before.texts[end + linesRead - 1];
    const following = text === undefined ? 0 : depthBefore(text);
    if (following !== undefined) return { depth: Math.max(depth, following), linesRead };
  }
  return { linesRead: 0 };
}

/** The gaps where `middle` stands between `width` lines of a hunk's context. */
function placesOf(
  outline: Outline,
  hunk: Hunk,
  middle: Line[],
  width: number,
  within?: string,
): number[] {
  const rest = [...middle, ...hunk.after.slice(0, width)];
  const { under, depth } = hunk;
  return outline.find({ under, depth, within, before: hunk.before.slice(-width), rest });
}

/** Applies hunks to the very content that they were made from. */
export function applyAt(lines: readonly Line[], hunks: readonly Hunk[]): Line[] | undefined {
  const parts: (readonly Line[])[] = [];
  let done = 0;
  for (const { at, removed, added } of hunks.toSorted((a, b) => a.at - b.at)) {
    if (at < done) return undefined;
    parts.push(lines.slice(done, at), added);
    done = at + removed.length;
  }
  return [...parts, lines.slice(done)].flat();
}

export interface Leeway {
  /** The content that the signer saw is known to be real, so the nearest context and its own headings are enough. */
  nearContext?: boolean;
  /** A hunk may be found already made. */
  alreadyMade?: boolean;
}

/**
 * Applies hunks to other content, each at the one place where its headings, context and removed lines match.
 *
 *     function view() {        A line signed between the two checks of view() has the same neighbours in both
 *       check()                functions, and a three-way merge may put it in either. Only one of the two places
 *       check()                lies under "function view() {".
 *     function remove() {
 *       check()
 *       check()
 */
export function applyElsewhere(
  outline: Outline,
  hunks: readonly Hunk[],
  leeway: Leeway,
): Line[] | undefined {
  const placed: PlacedHunk[] = [];
  for (const block of blocksOf(hunks)) {
    const shifts = new Set<number>();
    for (const hunk of block.hunks) {
      const place = findPlace(outline, hunk, leeway);
      if (place === undefined || (place === "made" && !leeway.alreadyMade)) return undefined;
      if (place === "made") continue;
      shifts.add(place - hunk.at);
      placed.push({ ...hunk, at: place, block });
    }
    // Hunks that were shown as one block stay together, or made-up content could hide what lies between them.
    if (shifts.size > 1 && !leeway.nearContext) return undefined;
  }
  return standApart(placed, leeway) ? applyAt(outline.lines, placed) : undefined;
}

type PlacedHunk = Hunk & { block: Block<Hunk> };

/** Separate blocks may not change each other's context. Nor may they change places, unless the signer saw real content. */
function standApart(placed: readonly PlacedHunk[], { nearContext }: Leeway): boolean {
  const inOrder = nearContext ? placed.toSorted((a, b) => a.at - b.at) : placed;
  return inOrder.every((hunk, index) => {
    const last = inOrder[index - 1];
    if (!last || last.block === hunk.block) return true;
    const contexts = nearContext
      ? [last.near ?? 0, hunk.near ?? 0]
      : [last.after.length, hunk.before.length];
    return hunk.at - (last.at + last.removed.length) >= Math.max(...contexts);
  });
}

/** The one gap where a hunk belongs, or "made" if it stands there already. The whole context decides before the nearest. */
function findPlace(
  outline: Outline,
  hunk: Hunk,
  { nearContext }: Leeway,
): number | "made" | undefined {
  const { near, removed, added } = hunk;
  if (near === undefined) return undefined;

  for (const width of nearContext ? [Infinity, near] : [Infinity]) {
    const [toDo, made] = [removed, added].map((middle) =>
      placesOf(outline, hunk, middle, width, nearContext ? undefined : hunk.within),
    ) as [number[], number[]];
    // Lines that were inserted often leave a place beside them that looks like the one they went to.
    const [result = 0] = made;
    if (
      made.length === 1 &&
      (toDo.length === 0 || (width === near && added.length > removed.length))
    )
      return toDo.every((gap) => liesWithin(gap, result, added)) ? "made" : undefined;
    if (toDo.length + made.length > 0) return toDo.length === 1 ? toDo[0] : undefined;
  }
  return undefined;
}

/** Hunks that a screen shows as one, and the lines of the old content that it spans. */
export interface Block<H extends Hunk> {
  hunks: H[];
  start: number;
  end: number;
}

/** Hunks whose context meets form a block. A wide context can reach back over several. */
export function blocksOf<H extends Hunk>(hunks: readonly H[]): Block<H>[] {
  const blocks: Block<H>[] = [];
  for (const hunk of hunks) {
    const { at, before, removed, after } = hunk;
    const start = Math.max(0, at - before.length);
    let block = { hunks: [hunk], start, end: at + removed.length + after.length };
    for (let last = blocks.at(-1); last && last.end >= block.start; last = blocks.at(-1)) {
      blocks.pop();
      last.hunks.push(...block.hunks);
      block = {
        hunks: last.hunks,
        start: Math.min(last.start, block.start),
        end: Math.max(last.end, block.end),
      };
    }
    blocks.push(block);
  }
  return blocks;
}
