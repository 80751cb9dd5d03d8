// An audit looks among the commits for a series of landings that would each have passed.
import { expect, test } from "vitest";
import { edit, lines, policy } from "../core/facts.ts";
import {
  audit,
  commit,
  firstCommit,
  keyOf,
  lookupsAt,
  move,
  refused,
  rename,
  result,
  toSign,
  vouch,
} from "./history.ts";

const base = firstCommit({ f: "0" });
/** In one commit, a signed edit from one text to another. */
const signedStep = (onto, old, now, fields = {}) =>
  commit(onto, { f: now }, vouch(edit("f", old, now), fields));
const count = (length) => Array.from({ length }, (_, at) => at + 1);

/** Two landings that make the same edit and take it back. As one landing, the twin would be made again. */
function twinsThenRevert(onto = base, old = "0") {
  const twins = commit(
    onto,
    { f: "twin" },
    vouch(edit("f", old, "twin")),
    vouch(edit("f", old, "twin")),
  );
  return signedStep(twins, "twin", "reverted");
}

test("landings that passed one by one pass the audit", async () => {
  const head = twinsThenRevert();
  expect(await refused(move(base, head))).toEqual(["f"]);
  expect(await refused(audit(base, head))).toEqual([]);
  expect(await refused(audit(base, twinsThenRevert(head, "reverted")))).toEqual([]);
  expect(
    await refused(audit(undefined, twinsThenRevert(signedStep(undefined, null, "0")))),
  ).toEqual([]);
});

test("commits only suggest, and vouch for nothing", async () => {
  const unsigned = commit(signedStep(base, "0", "1"), { f: "2" });
  const head = signedStep(unsigned, "2", "3");
  const coverage = await audit(base, head);
  expect(await toSign(coverage)).toEqual({ f: ["1", "3"] });
  expect(coverage.conflicts).toEqual({ f: [keyOf(head.records[1])] });
  expect(
    await refused(audit(base, signedStep(head, "1", "3", { supersedes: coverage.conflicts }))),
  ).toEqual([]);
});

test("an unsigned edit at the end is shown from the last covered state", async () => {
  const coverage = await audit(base, commit(twinsThenRevert(), { f: "bad" }));
  expect(await toSign(coverage)).toEqual({ f: ["reverted", "bad"] });
  expect(coverage.mismatches).toEqual({});
});

test("code may come before its approval, or after it", async () => {
  const twins = () => [vouch(edit("f", "0", "1")), vouch(edit("f", "0", "1"))];
  const codeFirst = commit(commit(base, { f: "1" }), {}, ...twins());
  const codeLast = commit(commit(base, {}, ...twins()), { f: "1" });
  for (const landed of [codeFirst, codeLast])
    expect(
      await refused(audit(base, signedStep(commit(landed, { other: null }), "1", "2"))),
    ).toEqual([]);
});

test("a landing may be a merge, whichever parent is first", async () => {
  const [left, right] = [signedStep(base, "0", "1"), signedStep(base, "0", "1")];
  const unrelated = commit(firstCommit({}), { g: null });
  for (const parents of [
    [left, right],
    [right, left],
    [unrelated, left, right],
  ])
    expect(await refused(audit(base, signedStep(commit(parents), "1", "2")))).toEqual([]);
});

test("an approval counts only in the commits that hold it", async () => {
  const next = vouch(edit("f", "1", "2"));
  const early = commit(base, {}, vouch(edit("f", "0", "1")), vouch(edit("f", "0", "1")), next);
  const dropped = commit(early, { f: "1", [`${next.folder}/${next.approvals[0].file}`]: null });
  expect(await refused(audit(base, commit(dropped, { f: "2" }, next)))).toEqual([]);
  expect(await refused(audit(base, commit(early, { f: "2" })))).toEqual(["f"]);
});

test("what an earlier landing covered lets a later hunk land on near context", async () => {
  const [old, theirs] = [lines("a b c d e f"), lines("a b c D e f")];
  const start = firstCommit({ f: old });
  const ours = vouch(edit("f", old, lines("a B c d e f")));
  const twins = commit(
    start,
    { f: theirs },
    vouch(edit("f", old, theirs)),
    vouch(edit("f", old, theirs)),
  );
  const more = signedStep(twins, theirs, lines("a b c E e f"));
  expect(await refused(audit(start, commit(more, { f: lines("a B c E e f") }, ours)))).toEqual([]);
});

test("a repair that supersedes many landings starts from the content that it names", async () => {
  const first = signedStep(base, "0", "1");
  const head = count(8).reduce((tip, at) => signedStep(tip, `${at}`, `${at + 1}`), first);
  const supersedes = { f: head.records.slice(1).map(keyOf) };
  expect(await refused(audit(base, signedStep(head, "1", "new", { supersedes })))).toEqual([]);
  expect(await refused(audit(base, signedStep(head, "1", "new")))).toEqual(["f"]);
});

test("after a long stretch that is uncovered, a vouch still mends the history", async () => {
  const unsigned = commit(base, { f: "1" });
  const head = count(20).reduce(
    (tip, at) => commit(tip, { f: `${at + 1}` }, result(edit("f", `${at}`, `${at + 1}`))),
    unsigned,
  );
  const coverage = await audit(base, head);
  expect(await toSign(coverage)).toEqual({ f: ["0", "21"] });

  const repair = vouch(edit("f", "0", "21"), { supersedes: coverage.conflicts });
  const mended = commit(head, { f: "22" }, repair, result(edit("f", "21", "22")));
  const twins = commit(
    mended,
    { f: "twin" },
    result(edit("f", "22", "twin")),
    result(edit("f", "22", "twin")),
  );
  expect(await refused(audit(base, signedStep(twins, "twin", "end")))).toEqual([]);
});

test("a group keeps its renames, and its paths that are not code, from one landing to the next", async () => {
  const renamed = commit(
    twinsThenRevert(),
    { f: null, g: "reverted" },
    vouch(rename("f", "g", "reverted")),
  );
  const followed = commit(renamed, { g: "late" }, vouch(edit("f", "reverted", "late")));
  expect(await refused(audit(base, followed))).toEqual([]);

  const free = commit(followed, { g: null, free: "any" }, vouch(rename("g", "free", "late")));
  const again = commit(
    free,
    { g: "twin" },
    vouch(edit("g", null, "twin")),
    vouch(edit("g", null, "twin")),
  );
  const head = commit(again, { g: "end" }, vouch(edit("g", "twin", "end")));
  expect(await refused(audit(base, head, { policy: policy({ guarded: ["f", "g"] }) }))).toEqual([]);
});

test("an approval on one branch is not spent on another, and then again in their merge", async () => {
  const [made, reverted] = [
    signedStep(base, "0", "1"),
    commit(base, {}, vouch(edit("f", "1", "0"))),
  ];
  expect(await refused(audit(base, commit([made, reverted], { f: "1" })))).toEqual(["f"]);
  expect(await refused(audit(base, commit([made, reverted], { f: "0" })))).toEqual([]);
});

test("a landing ends with the blobs that its commit has, for all the group's paths", async () => {
  const [old, both] = [lines("a b c d e f g h"), lines("A b c d e f g H")];
  const start = firstCommit({ f: old, g: "in the way" });
  const sides = [old.replace("a", "A"), old.replace("h", "H")].map((now) =>
    vouch(edit("f", old, now)),
  );
  const exactOnly = signedStep(commit(start, { f: both }, ...sides), both, "next", { format: 1 });
  const cleared = commit(exactOnly, { g: null }, vouch(edit("g", "in the way", null)));
  const head = commit(cleared, { f: null, g: "next" }, vouch(rename("f", "g", "next")));
  expect(await refused(audit(start, head))).toEqual([]);
});

test("the commits are not read for one edit, or for edits that each start where the last ended", async () => {
  const lookups = { history: () => expect.unreachable() };
  const head = signedStep(signedStep(base, "0", "1"), "1", "2");
  expect(await refused(audit(base, head, { lookups }))).toEqual([]);
  expect(await refused(audit(base, signedStep(base, "other", "1"), { lookups }))).toEqual(["f"]);
});

test("a long stretch that is uncovered is not tried at every commit", async () => {
  const head = count(40).reduce(
    (tip, at) => commit(tip, { f: `${at + 1}` }, result(edit("f", `${at}`, `${at + 1}`))),
    signedStep(base, "made up", "1"),
  );
  const { hunksOf } = lookupsAt(head);
  let questions = 0;
  const lookups = { hunksOf: (...asked) => ++questions && hunksOf(...asked) };
  expect(await refused(audit(base, head, { lookups }))).toEqual(["f"]);
  expect(questions).toBeLessThan(300);
});

test("an edit is placed in a file whose name changed hands only if it was signed since", async () => {
  const text = lines("a b c d e f g h");
  const start = firstCommit({ f: "first", next: text });
  const freed = commit(start, { f: null, old: "first" }, vouch(rename("f", "old", "first")));
  const taken = commit(freed, { next: null, f: text }, vouch(rename("next", "f", text)));
  const signedAt = (base) => {
    const longer = signedStep(taken, text, `${text}i\n`, { base });
    const signed = vouch(edit("f", text, lines("a B c d e f g h")), { base });
    const head = commit(longer, { f: lines("a B c d e f g h i") }, signed);
    return refused(audit(start, head));
  };
  expect(await signedAt(taken)).toEqual([]);
  expect(await signedAt(start)).toContain("f");
});

test("a trail from a former tip does not pass through an edit that was superseded", async () => {
  const start = firstCommit({ f: "never landed" });
  const back = vouch(edit("f", "never landed", "0"));
  const replacement = vouch(edit("f", "0", "0"), { supersedes: { f: [keyOf(back)] } });
  const head = commit(commit(start, { f: "0" }, back), {}, replacement);
  expect(await refused(audit(start, head))).toEqual([]);
  expect(await refused(audit(start, head, { isTrail: true }))).toEqual(["f"]);
  expect(await refused(audit(base, head, { isTrail: true }))).toEqual([]);
});
