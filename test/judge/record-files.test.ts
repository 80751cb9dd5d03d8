import { expect, test } from "vitest";
import { holdsOnlyRecords, roleOf, strangersIn } from "../../lib/judge/rules/record-files.ts";
import {
  approvalOf,
  approved,
  started,
  withApprovals,
  withArtifact,
  withFiles,
} from "../core/changes.ts";
import { approval, blob, link, record, trust, unsigned } from "../core/facts.ts";
import { PLANNED, withStage } from "../core/workflows.ts";
import { result, vouch } from "./history.ts";

const WITH_DOCS = withStage(PLANNED, "write", {
  artifacts: [
    { file: "docs", kind: "text" },
    { file: "outside.md", kind: "text", external: true },
  ],
});
const roleIn = (id, workflow, file, entry = blob("x")) =>
  roleOf(record(id, [], { [file]: entry }), workflow, file);
const strangers = (one) =>
  strangersIn(one, trust()).map(({ path }) => path.slice(one.folder.length + 1));

test.each([
  [
    "record",
    "state.json approvals/a.json approvals/0123456789ab.hunks evidence/01.json requests/ab.json",
  ],
  ["artifact", "spec.json todo.md docs docs/a.md docs/b/c.txt docs/.gitkeep"],
  ["attachment", "previews/a.md docs/run.sh docs/a.md.sh docs/.gitkeep.sh"],
  [undefined, "run.sh outside.md policy.yaml a/state.json state.json.sh evidence/a/b.json"],
  [undefined, "a/approvals/a.json approvals/a.json.sh approvals/a/b.json approvals/a.hunks"],
])("in a change, the role %s is that of %s", (role, files) => {
  for (const file of files.split(" "))
    expect(roleIn("csv-1234abcd", WITH_DOCS, file), file).toBe(role);
});

test("a link has no role, and only a policy record holds a copy of the policy", () => {
  expect(roleIn("csv-1234abcd", PLANNED, "todo.md", link("../x"))).toBeUndefined();
  for (const file of ["policy.yaml", "allowed_signers", "openpgp/ada.asc"]) {
    expect(roleIn("policy-1234abcd", undefined, file)).toBe("record");
    expect(roleIn("vouch-1234abcd", undefined, file)).toBeUndefined();
  }
  for (const file of ["state.json", "a/policy.yaml", "policy.yaml.sh", "openpgp/a/b.asc"])
    expect(roleIn("policy-1234abcd", undefined, file)).toBeUndefined();
});

test("a file of hunks arrives only if a signed statement names it", () => {
  const signed = vouch([]);
  const [name] = Object.keys(signed.files).filter((file) => file.endsWith(".hunks"));
  const [one] = signed.approvals;
  const hunks = { [name]: signed.files[name] };
  expect(strangers(signed)).toEqual([]);
  expect(strangers(result([], { workflow: PLANNED }))).toEqual([]);
  expect(strangers(record(signed.id, [one], { [name]: blob("code") }))).toEqual([name]);
  expect(strangers(record(signed.id, [unsigned(one)], hunks))).toEqual([name]);
  expect(strangers(record(signed.id, [one], { "a.hunks": hunks[name] }))).toEqual(["a.hunks"]);

  const several = approval(signed.id, [{ gate: "goal" }, ...one.statement.gates]);
  expect(strangers(record(signed.id, [several], hunks))).toEqual([]);
});

test("a preview lands once a gate has signed those very bytes", () => {
  const file = "previews/goal.html";
  const shown = withFiles(started(PLANNED), { [file]: blob("<p>") });
  expect(strangersIn(shown, trust())).toEqual([
    { path: `${shown.folder}/${file}`, old: null, new: blob("<p>") },
  ]);
  expect(holdsOnlyRecords(shown, PLANNED)).toBe(false);
  expect(holdsOnlyRecords(started(PLANNED), PLANNED)).toBe(true);

  const signed = approved(shown, "goal");
  expect(strangers(signed)).toEqual([]);
  expect(strangers(withFiles(signed, { [file]: blob("<script>") }))).toEqual([file]);
  expect(strangers(approved(shown, "limits"))).toEqual([file]);
  for (const fields of [{ by: "eve" }, { policy: "policy-ffffffff" }, { repository: "other" }])
    expect(strangers(approved(shown, "goal", fields))).toEqual([file]);
  expect(strangers(withApprovals(shown, unsigned(approvalOf(shown, "goal"))))).toEqual([file]);
});

test("a file with no role is a stranger, whoever signs it", () => {
  const files = { "run.sh": blob("x") };
  const grant = { subjects: files };
  expect(strangers(approved(withFiles(started(PLANNED), files), "goal", { grant }))).toEqual([
    "run.sh",
  ]);
  expect(strangers(record("vouch-1234abcd", [], files))).toEqual(["run.sh"]);
});

test("a script in an artifact's folder lands once a gate has signed the folder", () => {
  const change = withFiles(withArtifact(started(WITH_DOCS), "docs", "first"), {
    "docs/run.sh": blob("x"),
  });
  const signed = approved(change, "result", {
    grant: { subjects: { docs: change.artifacts.docs.digest } },
  });
  expect(strangers(change)).toEqual(["docs/run.sh"]);
  expect(strangers(signed)).toEqual([]);
  expect(strangers(withArtifact(signed, "docs", "second"))).toEqual(["docs/run.sh"]);
});
