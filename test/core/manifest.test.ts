import { expect, test } from "vitest";
import { isFolder, mergeEntries, plainFile, sameManifest } from "../../lib/workflow/manifest.ts";
import { edit } from "./facts.ts";

test("manifests are the same only in every path, old and new", () => {
  const [a, b] = [edit("a", "0", "1"), edit("b", "0", "1")];
  expect(sameManifest([a, b], [a, { ...b }])).toBe(true);
  for (const other of [[a], [a, b, b], [a, a], [a, edit("b", "1", "1")], [a, edit("b", "0", "2")]])
    expect(sameManifest([a, b], other)).toBe(false);
  expect(["040000 a", plainFile("a")].map(isFolder)).toEqual([true, false]);
});

test.each([
  ["100644 a", null, "100644 a", null],
  [null, "120000 b", "120000 b", "120000 b"],
  [null, null, "100644 c", "100644 c"],
  ["100644 a", null, "100644 c", undefined],
  [null, "100644 b", "100644 c", undefined],
  ["100644 a", "100644 b", "120000 c", undefined],
  ["100644 a", "100755 a", "100644 c", "100755 c"],
  ["100644 a", "100644 b", "100755 a", "100755 b"],
  ["100644 a", "100644 b", "100755 b", "100755 b"],
  ["100644 a", "100644 b", "100644 c", "100644 a+c+b"],
  ["100644 a", "100644 b", "100644 conflict", undefined],
])("the edit from %s to %s, made to %s, gives %s", async (old, now, onto, merged) => {
  const merge = async (...blobs) => (blobs.includes("conflict") ? undefined : blobs.join("+"));
  expect(await mergeEntries({ path: "a", old, new: now }, onto, merge)).toBe(merged);
});
