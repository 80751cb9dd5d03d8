import { expect, test } from "vitest";
import {
  archiveFolder,
  foldersAbove,
  imitatesKit,
  isChangeName,
  recordFolder,
} from "../../lib/workflow/paths.ts";

test("an id picks its folder in the archive", () => {
  expect(
    ["csv-1234abcd", "policy-1234abcd", "my-policy-1234abcd", "policy-1234abcd-5678abcd"].map(
      archiveFolder,
    ),
  ).toEqual([
    ".skill/archive/12/csv-1234abcd",
    ".skill/archive/policy/policy-1234abcd",
    ".skill/archive/12/my-policy-1234abcd",
    ".skill/archive/56/policy-1234abcd-5678abcd",
  ]);
});

test("a path lies in its folders, and perhaps in a record's", () => {
  expect(foldersAbove("a/b/c")).toEqual(["a/b", "a"]);
  expect(recordFolder(".skill/changes/csv/a/b")).toBe(".skill/changes/csv");
  expect(recordFolder(".skill/archive/12/csv/a")).toBe(".skill/archive/12/csv");
  expect([".skill/changes/csv", "a/.skill/changes/csv/a"].map(recordFolder)).toEqual([
    undefined,
    undefined,
  ]);
});

test("a look-alike of .skill is any name that some file system would open as it", () => {
  const lookalikes = [
    ".SKILL/a",
    ".skill. /a",
    "SKILL~1/a",
    ".skill:x",
    ".skill\\a",
    ".s\u200ckill/a",
    ".\u017fkill",
    ".\uff53kill",
  ];
  const others = [".skill/a", ".skills/a", "my.skill/a", "a/.SKILL/b", "skill~a", "é/a"];
  expect([...lookalikes, ...others].filter(imitatesKit)).toEqual(lookalikes);
});

test("a change's name is one word, in any language, and not one of ours", () => {
  const names = ["a", "csv_2-b", "導出", "policyholder", "my-policy", "a".repeat(60)];
  const others = ["", "-a", "a/b", "a b", "..", "policy", "Vouch-a", "a".repeat(61)];
  expect([...names, ...others].filter(isChangeName)).toEqual(names);
});
