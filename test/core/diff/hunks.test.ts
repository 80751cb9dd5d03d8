import { expect, test } from "vitest";
import { applyAt, applyElsewhere, makeHunk } from "../../../lib/workflow/diff/hunks.ts";
import {
  depthOf,
  digestLine,
  digestOfLines,
  splitLines,
} from "../../../lib/workflow/diff/lines.ts";
import { Outline } from "../../../lib/workflow/diff/outline.ts";
import { lines } from "../facts.ts";
import { diffOf, digestsOf } from "../runs.ts";

/** Here a dot stands for one step of indentation: "f .a" is a heading and a line under it. */
const text = (words) => lines(words).replaceAll(".", "  ");
const digests = (words) => digestsOf(text(words));
const hunksOf = (old, now) => diffOf(text(old), text(now)).signed.hunks;
const placed = (old, now, other, leeway = {}) =>
  applyElsewhere(new Outline(digests(other)), hunksOf(old, now), leeway);

test("a line's digest holds its end and its depth, and brackets and comments head nothing", () => {
  const texts = [
    "[ab]\n",
    "[a] \r\n",
    "a\n",
    "[a] b\n",
    "a [b]\n",
    "  a b\n",
    "\ta\n",
    "  }\n",
    "# a\n",
    "// a\n",
    "\n",
    "  ",
  ];
  expect(texts.map(digestLine).map(depthOf)).toEqual([
    0,
    0,
    1,
    1,
    1,
    3,
    9,
    ...Array(5).fill(undefined),
  ]);
  expect(new Set(["a\n", "a\r\n", "a", "a \n"].map(digestLine)).size).toBe(4);
  // Signatures hold these, so they may never change.
  expect(digestLine("a\n")).toBe("1:h0KPxSKAPTEGXnvOPPA_5HUJ");
  expect(digestOfLines([])).toBe("47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU");
  expect(splitLines("a\nbc")).toEqual(["a\n", "bc"]);
  expect(digestOfLines(["a", "b"])).not.toBe(digestOfLines(["ab"]));
});

test("a hunk holds its headings and three lines on each side, of which a file's end is one", () => {
  expect(hunksOf("z f .a .g ..b ..c ..d ..e ..x", "z f .a .g ..b ..c ..d ..e ..y")).toEqual([
    {
      at: 8,
      under: digests("f .g"),
      depth: 5,
      within: digestOfLines(digests("f .g ..e")),
      before: digests("..c ..d ..e"),
      removed: digests("..x"),
      added: digests("..y"),
      after: ["$"],
      near: 1,
    },
  ]);
  expect(hunksOf("a b c d", "x a b c d")).toMatchObject([
    { before: ["^"], after: digests("a b c") },
  ]);
});

test("its headings are those of the deeper side's first line that says anything", () => {
  const under = (old, now) => hunksOf(old, now)[0].under;
  expect(under("f .a g", "f .a h g")).toEqual([]);
  expect(under("f .a g", "f .a  .b g")).toEqual(digests("f"));
  expect(under("f .a .b", "f .a g")).toEqual(digests("f"));
  expect(under("f .a g", "f .a .b")).toEqual(digests("f"));
  expect(under("[s] a } b", "[s] a } c")).toEqual(digests("[s]"));
});

test("context widens until the place is unique, and a place that never is cannot move", () => {
  const run = (length) => Array(length).fill("x").join(" ");
  const [hunk] = hunksOf(`a ${run(10)} b`, `a ${run(5)} new ${run(5)} b`);
  expect(hunk.before.length).toBe(hunk.near);
  expect(hunk.near).toBe(5);

  const [old, now] = [run(120), `${run(60)} new ${run(60)}`];
  expect(placed(old, now, old)).toBeUndefined();
  expect(applyAt(digests(old), hunksOf(old, now))).toEqual(digests(now));
});

test("a hunk lands at the one place where all of it matches", () => {
  const [old, now] = ["p a b c x d e f q", "p a b c y d e f q"];
  expect(placed(old, now, "more P a b c x d e f Q")).toEqual(digests("more P a b c y d e f Q"));
  for (const other of [
    "p A b c x d e f q",
    "p a b c X d e f q",
    "p a b c x d e F q",
    `${old} ${old}`,
  ])
    expect(placed(old, now, other)).toBeUndefined();
});

test("of two places with the same lines, it takes the one under its headings", () => {
  const body = ".a .b .c .d .e .f";
  const edited = ".a .b .c .new .d .e .f";
  expect(placed(`view ${body}`, `view ${edited}`, `remove ${body} view ${body}`)).toEqual(
    digests(`remove ${body} view ${edited}`),
  );
  expect(placed(`view ${body}`, `view ${edited}`, `remove ${body}`)).toBeUndefined();
  expect(placed(`[a] view ${body}`, `[a] view ${edited}`, `[a] remove ${body}`)).toBeUndefined();
});

test("the nearest context is enough only with leeway, and where the whole is not found", () => {
  const [old, now, near] = ["a b c x d e f", "a b c y d e f", { nearContext: true }];
  expect(placed(old, now, "c x d")).toBeUndefined();
  expect(placed(old, now, "c x d", near)).toEqual(digests("c y d"));
  expect(placed(old, now, "c x D", near)).toBeUndefined();
  expect(placed(old, now, "c x d c x d", near)).toBeUndefined();
  expect(placed(old, now, `c x d ${old}`, near)).toEqual(digests(`c x d ${now}`));
});

test("a hunk that is already made is skipped only with leeway", () => {
  const [old, now, made] = ["a b c x d e f", "a b c y d e f", { alreadyMade: true }];
  expect(placed(old, now, now)).toBeUndefined();
  expect(placed(old, now, now, made)).toEqual(digests(now));
  expect(placed(old, now, `${now} ${now}`, made)).toBeUndefined();
  expect(placed(old, now, "a b c z d e f", made)).toBeUndefined();
});

test("hunks may trade places and touch, but not overlap", () => {
  const hunk = (at, removed, added) => ({ at, removed: [...removed], added: [...added] });
  expect(applyAt([..."abcd"], [hunk(2, "c", "C"), hunk(0, "ab", "X")])).toEqual([..."XCd"]);
  expect(applyAt([..."abcd"], [hunk(1, "b", "B"), hunk(0, "ab", "X")])).toBeUndefined();
});

test("lines that were inserted already are not inserted again beside themselves", () => {
  // Between "a" and "b" still looks like the place, on near context, once "b x" stands there.
  const [old, now, other] = ["p q a b r s", "p q a b x a b r s", "P Q a b x a b R S"];
  const run = { oldStart: 3, oldCount: 0, newStart: 3, newCount: 3 };
  const [before, after] = [old, now].map((words) => ({
    texts: splitLines(text(words)),
    lines: digests(words),
  }));
  const hunks = [makeHunk(run, new Outline(before.lines), before, after)];
  const onto = (words, leeway) =>
    applyElsewhere(new Outline(digests(words)), hunks, { nearContext: true, ...leeway });
  expect(onto("P Q a b R S")).toEqual(digests(other));
  expect(onto(other)).toBeUndefined();
  expect(onto(other, { alreadyMade: true })).toEqual(digests(other));
});

test("an insertion is not taken for made where its lines stand in another place", () => {
  const leeway = { nearContext: true, alreadyMade: true };
  const [old, now] = ["a x b c d e a b f g", "a x b c d e a x b f g"];
  expect(hunksOf(old, now)).toMatchObject([{ near: 2 }]);
  expect(placed(old, now, "a x b c D e a b f g", leeway)).toEqual(digests("a x b c D e a x b f g"));
  expect(placed(old, now, "a x b c d e A b f g", leeway)).toBeUndefined();

  const [plain, added] = ["p q a b r s", "p q a x b r s"];
  expect(placed(plain, added, "a x b m n a b", leeway)).toBeUndefined();
  expect(placed(plain, added, "a b m n a x b", leeway)).toBeUndefined();
  expect(placed(plain, added, "m n a x b", leeway)).toEqual(digests("m n a x b"));
});

test("a replacement is made though its result stands elsewhere, and near context does not overrule the whole", () => {
  const [old, now, near] = ["a b c x d e f", "a b c y d e f", { nearContext: true }];
  expect(placed(old, now, "c y d c x d", near)).toEqual(digests("c y d c y d"));
  expect(placed(old, now, `${now} ${now} c x d`, near)).toBeUndefined();
  expect(placed("a b c d e f", now, `${now} a b c d e f`)).toEqual(digests(`${now} ${now}`));
});

test("a line that is not indented still lies in its function", () => {
  const body = ".a .b .c .d .e .f";
  expect(hunksOf(`view ${body}`, "view .a .b .c label .d .e .f")[0].under).toEqual(digests("view"));
  expect(hunksOf("view .a }", "view .a #if .b }")[0].under).toEqual(digests("view"));

  const [old, now] = [`view ${body} end`, `view ${body} label end`];
  expect(placed(old, now, `remove ${body} end`)).toBeUndefined();
  expect(placed(old, now, `first ${old}`)).toEqual(digests(`first ${now}`));
});

test("hunks that were shown as one block stay together, unless what was shown is known to be real", () => {
  const [old, now] = ["x a b c d e f y", "X a b c d e f Y"];
  const parted = (first, last) => `${first} a b c hidden d e f ${last}`;
  expect(placed(old, now, old)).toEqual(digests(now));
  expect(placed(old, now, parted("x", "y"))).toBeUndefined();
  expect(placed(old, now, parted("x", "y"), { nearContext: true })).toEqual(
    digests(parted("X", "Y")),
  );
  expect(placed("x a b c z d e f y", "X a b c z d e f Y", "x a b c z z d e f y")).toBeDefined();
});

test("a line that only starts like a comment heads its block", () => {
  const heads = (line) => depthOf(digestLine(`  ${line}\r\n`)) !== undefined;
  const blocks = ["#remove(user) {", "#remove(", "*items() { // all", "* items() {", "/health:"];
  const comments = [
    "# if a:",
    "#if (A)",
    "// f() {",
    "/* Note:",
    "* Note:",
    "#[test]",
    "/a/.test(b)",
  ];
  expect(blocks.filter(heads)).toEqual(blocks);
  expect(comments.filter(heads)).toEqual([]);
});

test("the line that tells how deep a hunk lies is part of its context", () => {
  const around = (added, last) => `f .a .b .c ${added}.#1 .#2 .#3 ${last}`;
  const madeUp = [around("", "x"), around("new ", "x")];
  expect(hunksOf(...madeUp)[0]).toMatchObject({ under: [], after: digests(".#1 .#2 .#3 x") });
  expect(placed(...madeUp, around("", ".erase"))).toBeUndefined();

  const comments = " .#".repeat(48);
  expect(hunksOf(`f .a${comments} x`, `f .a new${comments} x`)[0].under).toEqual(digests("f .a"));
});

test("a wide context keeps the hunks that it reaches over together with the next", () => {
  const steps = (first, last) =>
    Array.from({ length: last - first + 1 }, (_, at) => `s${first + at}`).join(" ");
  const edited = (words) => words.replace(/s(20|28|35) /g, (step) => `${step}new${step}`);
  const [real, copy] = [steps(1, 50), ` other ${steps(12, 29)} end`];
  const [old, now] = [real + copy, edited(real) + copy];
  expect(placed(old, now, real)).toEqual(digests(edited(real)));
  expect(placed(old, now, real.replace("s32 ", "s32 hidden "))).toBeUndefined();
});

test("two blocks neither take each other's context, nor change places on made-up content", () => {
  const [real, between] = ["a b c check1 check2 d e f", " 1 2 3 4 5 6 7 8 "];
  const [first, second] = ["x a b c check1 check2 d e f", "a b c check1 check2 d e f y"];
  const hunks = [
    ...hunksOf(first, first.replace("check1 ", "")),
    ...hunksOf(second, second.replace("check2 ", "")).map((hunk) => ({ ...hunk, at: 40 })),
  ];
  for (const nearContext of [false, true])
    expect(applyElsewhere(new Outline(digests(real)), hunks, { nearContext })).toBeUndefined();

  const [f, g] = ["f .a .b .c .d .e .f .g", "g .h .i .j .k .l .m .n"];
  const edited = (words) => words.replace(".d", ".D").replace(".k", ".K");
  const [shown, swapped] = [f + between + g, g + between + f];
  expect(placed(shown, edited(shown), `${f} ${g}`)).toEqual(digests(edited(`${f} ${g}`)));
  expect(placed(shown, edited(shown), swapped)).toBeUndefined();
  expect(placed(shown, edited(shown), swapped, { nearContext: true })).toEqual(
    digests(edited(swapped)),
  );
});

test("a hunk gains no heading, even where the signer saw real content", () => {
  const [old, now] = ["a b c d", "a b new c d"];
  expect(placed(old, now, "x a b c d", { nearContext: true })).toEqual(digests(`x ${now}`));
  expect(placed(old, now, "[production] a b c d", { nearContext: true })).toBeUndefined();
});
