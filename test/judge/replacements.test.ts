// An approval from another branch that was withdrawn or replaced there, or whose landed code is not there.
import { expect, test } from "vitest";
import { takenTo, withEntry, withState } from "../core/changes.ts";
import { edit, lines, policy } from "../core/facts.ts";
import { developAt, FIX, FOR_DEVELOP, NEW, OLD, on } from "./guarded.ts";
import { commit, firstCommit, keyOf, land, refused, rename, result, vouch } from "./history.ts";

const OTHER = lines("a Z c");
const LANDED = { landed: true };
const start = firstCommit({ "a.js": OLD, "b.js": OLD });

const objectionsIn = async (coverage) => (await coverage).manifests.map(({ flaw }) => flaw?.text);

const reopened = (change) => withEntry(change, "reopen", "write", { voids: ["result"] });
const WITHDRAWN = "it was withdrawn on develop";

test.each([
  ["the same record", (change) => change, undefined],
  ["the change open again", reopened, WITHDRAWN],
  ["the change finished anew", (change) => takenTo("done", reopened(change)), WITHDRAWN],
  [
    "another change of that name, open again",
    (change) => withState(reopened(change), { id: "another-00000000" }),
    undefined,
  ],
])("whether a result is withdrawn, where its branch has %s", async (_, copyOf, expected) => {
  const signed = result(FIX, FOR_DEVELOP);
  const facts = developAt(commit(start, {}, copyOf(signed)));
  expect(await objectionsIn(land(start, { "a.js": NEW }, [signed], facts))).toEqual([expected]);
});

test("an approval that was replaced in one of its files travels only with the replacement", async () => {
  const signed = vouch([FIX, edit("b.js", OLD, NEW)]);
  const replacement = vouch(edit("a.js", OLD, OTHER), { supersedes: { "a.js": [keyOf(signed)] } });
  const files = { "a.js": OTHER, "b.js": NEW };
  const facts = on("release/1", commit(start, files, signed, replacement));
  expect(await objectionsIn(land(start, files, [signed], facts))).toEqual([
    "it was replaced by another approval on main",
  ]);
  expect(await refused(land(start, files, [signed, replacement], facts))).toEqual([]);
});

test("a stranger's replacement that travels along takes no edit away", async () => {
  const signed = vouch(FIX);
  const replacement = vouch([], { supersedes: { "a.js": [keyOf(signed)] }, by: ["stranger"] });
  const facts = on("release/1", commit(start, { "a.js": NEW }, signed, replacement));
  expect(await refused(land(start, { "a.js": NEW }, [signed, replacement], facts))).toEqual([]);
});

test("a leaver's vouch that has no hunks does not take itself back", async () => {
  const signed = { ...vouch({ ...FIX, ...LANDED }, { by: ["bob"] }), files: {} };
  const now = policy({ id: "policy-00000001", people: ["ada"] });
  const removal = { policy: now, grant: { keeps: [signed.approvals[0].digest] } };
  const facts = on("release/1", commit(start, { "a.js": NEW }, signed), removal);
  const backport = await land(start, { "a.js": NEW }, [signed], facts);
  expect(await refused(backport)).toEqual([]);
  expect(backport.manifests[0].revertedBy).toEqual([]);
});

test("a new edit beside it does not carry landed code that the target lacks", async () => {
  const signed = vouch([{ ...FIX, ...LANDED }, edit("b.js", OLD, NEW)]);
  const facts = on("release/1", commit(start, { "b.js": NEW }, signed));
  const backport = land(start, { "a.js": NEW, "b.js": NEW }, [signed], facts);
  expect(await refused(backport)).toEqual(["a.js"]);
});

test.each([
  ["to", rename("c.js", "a.js", NEW, OTHER)],
  ["from", rename("a.js", "c.js", NEW, OTHER)],
])("a later rename %s its name does not show that landed code was there", async (_, moved) => {
  const signed = vouch({ ...FIX, ...LANDED });
  const facts = on("release/1", commit(start, { "a.js": OTHER }, signed, vouch(moved)));
  const backport = await land(start, { "a.js": NEW }, [signed], facts);
  expect(await objectionsIn(backport)).toEqual([undefined]);
  expect(await refused(backport)).toEqual(["a.js"]);
});

test("a new rename does not tie together what had landed under its two names", async () => {
  const deletion = edit("b.js", OLD, null, LANDED);
  const signed = vouch([{ ...FIX, ...LANDED }, deletion, rename("a.js", "b.js", NEW)]);
  const facts = on("release/1", commit(start, { "a.js": null, "b.js": null }, signed));
  const [{ grant }] = (await land(start, {}, [signed], facts)).manifests;
  expect(grant.manifest.filter(({ landed }) => landed)).toEqual([deletion]);
});

test.each([
  ["an edit of that content", edit("a.js", NEW, OTHER), false],
  ["an edit of other content", edit("a.js", OLD, OTHER), true],
  ["an edit that had only landed", edit("a.js", NEW, OTHER, LANDED), true],
  ["an edit of another file", edit("b.js", NEW, OTHER), true],
  ["a rename onto the file", rename("b.js", "a.js", NEW, OTHER), true],
  ["a rename away from it", rename("a.js", "b.js", NEW, OTHER), true],
])(
  "whether the whole archive is searched for a replacement, after %s",
  async (_, edits, expected) => {
    const [signed, later] = [vouch(FIX, { base: start }), vouch(edits)];
    const tip = commit(start, { "a.js": OTHER }, signed, later);
    let isSearched = false;
    async function archivedBetween(base, commit) {
      isSearched ||= base === undefined && commit === tip.id;
      return commit === tip.id ? [signed, later] : [];
    }
    await land(start, {}, [signed], { ...on("release/1", tip), lookups: { archivedBetween } });
    expect(isSearched).toBe(expected);
  },
);
