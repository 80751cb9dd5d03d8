import { expect, test } from "vitest";
import { leftover, recordsKept } from "../../../lib/judge/rules/records-kept.ts";
import {
  approvalOf,
  approved,
  changeAt,
  checked,
  run,
  withApprovals,
  withEntry,
  withFiles,
  withParts,
} from "../../core/changes.ts";
import { approval, blob, policy, ROOT, record, trust, unsigned } from "../../core/facts.ts";
import { step } from "../commits.ts";
import { vouch } from "../history.ts";

const [reviewed, done] = [changeAt("review"), changeAt("done")];
const faults = (before, after, facts = {}) =>
  recordsKept(step(before, after, facts)).map(({ message, path }) =>
    message.slice(path.length + 1),
  );
const EDITED = ["is edited, but the archive only grows."];

test("a change ends by completing or by abandon, and the archive only grows", () => {
  expect(recordsKept(step(reviewed, undefined))).toMatchObject([
    { rule: "records-kept", path: reviewed.folder, message: expect.stringContaining("by abandon") },
  ]);
  expect(faults(done, undefined)).toEqual(["is removed, but the archive only grows."]);
  expect(faults(vouch([]), undefined)).toHaveLength(1);
  expect(faults(reviewed, withEntry(reviewed, "abandon", "abandoned"))).toEqual([]);
});

test("a leftover folder is named, with the command that removes it", () => {
  const { folder, id } = reviewed;
  expect(leftover(reviewed)).toMatchObject({
    rule: "records-kept",
    path: folder,
    message: expect.stringContaining(`${folder} is left over from ${id}`),
    next: { actor: "agent", command: { program: "git", args: ["rm", "-rf", "--", folder] } },
  });
});

test("what was never an approval may be cleared away", () => {
  const id = "vouch-1234abcd";
  const vouched = (fields) => approval(id, [{ gate: "vouch" }], fields);
  const junk = [unsigned(vouched()), vouched({ by: "eve" }), vouched({ repository: "other" })];
  expect(faults(record(id, junk), undefined)).toEqual([]);

  const root = { ...vouched({ repository: "random" }), receipt: ROOT };
  expect(faults(record(id, [root]), undefined)).toHaveLength(1);
});

test("an approval stays, even once its key is removed", () => {
  const ada = approvalOf(reviewed, "result");
  const bobs = approved(reviewed, "result", { by: "bob" });
  const both = withApprovals(bobs, ada);
  const lost = [`loses or alters ${ada.file}.`];
  const removed = trust(policy(), policy({ id: "policy-00000001", people: ["bob"] }));
  expect(faults(both, bobs, { trust: removed })).toEqual(lost);
  expect(faults([bobs, both], bobs)).toEqual(lost);
  expect(faults(both, withApprovals(bobs, { ...ada, digest: "other" }))).toEqual(lost);
  expect(faults(both, withApprovals(bobs, { ...ada, receipt: "other" }))).toEqual(lost);
  const otherKey = { ...ada, signature: { ...ada.signature, key: "other" } };
  expect(faults(both, withApprovals(bobs, otherKey))).toEqual(lost);
  expect(faults(both, withFiles(both, { [ada.file]: blob("reformatted") }))).toEqual([]);
});

test("evidence stays as it was, but for its formatting", () => {
  const twice = checked(reviewed, { runs: [run("npm test", 1)] });
  const lost = ["loses or alters evidence/2.json."];
  expect(faults(twice, reviewed)).toEqual(lost);
  expect(faults(twice, checked(reviewed))).toEqual(lost);
  expect(faults(twice, withFiles(twice, { "evidence/2.json": blob("reformatted") }))).toEqual([]);
  expect(faults(twice, record(twice.id, []))).toEqual([]);
  // The same bytes are not read again.
  expect(faults(twice, { ...withParts(twice, { evidence: [] }), files: twice.files })).toEqual([]);
});

test("an archived change is edited only by going back", () => {
  const notes = { "previews/a.md": blob("Notes") };
  expect(faults(done, withFiles(done, notes))).toEqual(EDITED);
  expect(faults(withFiles(done, notes), done)).toEqual(EDITED);
  expect(faults(done, withEntry(withFiles(done, notes), "reopen", "write"))).toEqual([]);
  expect(faults(done, done)).toEqual([]);
});

test("a vouch may gain a signer, and its files may not change", () => {
  const both = vouch([], { by: ["ada", "bob"] });
  const one = record(both.id, both.approvals.slice(0, 1));
  expect(faults(one, both)).toEqual([]);
  const files = { ...one.files, [one.approvals[0].file]: blob("reformatted") };
  expect(faults(one, { ...one, files })).toEqual(EDITED);
});
