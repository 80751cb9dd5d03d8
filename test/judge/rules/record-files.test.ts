import { expect, test } from "vitest";
import { copyFile } from "../../../lib/judge/coverage/signed-manifests.ts";
import { holdsOnlyRecords, roleOf, strangersIn } from "../../../lib/judge/rules/record-files.ts";
import { oidOf } from "../../../lib/workflow/manifest.ts";
import { workflowFile } from "../../../lib/workflow/paths.ts";
import {
  approvalOf,
  approved,
  started,
  withApprovals,
  withArtifact,
  withFiles,
} from "../../core/changes.ts";
import {
  approval,
  blob,
  edit,
  jsonBlob,
  link,
  policy,
  policyRecord,
  record,
  SIGNING_TIME,
  signer,
  trust,
  unsigned,
} from "../../core/facts.ts";
import { PLANNED, withStage } from "../../core/workflows.ts";
import { result, vouch } from "../history.ts";

const WITH_DOCS = withStage(PLANNED, "write", {
  artifacts: [
    { file: "docs", kind: "text" },
    { file: "outside.md", kind: "text", external: true },
  ],
});
const roleIn = (id, workflow, file, entry = blob("x")) =>
  roleOf(record(id, [], { [file]: entry }), workflow, file);
const APPROVING = trust(policy({ files: { [workflowFile("planned")]: jsonBlob(WITH_DOCS) } }));
const strangers = (one, known = APPROVING) =>
  strangersIn(one, known).map(({ path }) => path.slice(one.folder.length + 1));

test.each([
  [
    "record",
    "state.json approvals/a.json approvals/0123456789ab.hunks evidence/01.json requests/ab.json",
  ],
  ["artifact", "spec.json todo.md docs docs/a.md docs/b/c.txt docs/.gitkeep"],
  ["attachment", "previews/a.md docs/run.sh docs/a.md.sh docs/.gitkeep.sh"],
  [undefined, "run.sh outside.md policy.yaml a/state.json state.json.sh evidence/a/b.json"],
  [undefined, "a/approvals/a.json approvals/a.json.sh approvals/a/b.json approvals/a.hunks"],
  [undefined, "spec.json/a.md todo.md/.gitkeep"],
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
  expect(holdsOnlyRecords(shown, PLANNED, trust())).toBe(false);
  expect(holdsOnlyRecords(started(PLANNED), PLANNED, trust())).toBe(true);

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

test("a preview that arrives now needs a signer whom the present policy allows now", () => {
  const shown = withFiles(started(PLANNED), { "previews/goal.html": blob("<p>") });
  const count = (fields, people, now = SIGNING_TIME + 20) => {
    const known = trust(policy(), policy({ id: "policy-00000001", people }));
    return strangersIn(approved(shown, "goal", fields), known, now).length;
  };
  expect(count({}, ["bob"])).toBe(1);
  const later = trust(policy(), policy({ id: "policy-00000001", people: ["bob"] }));
  expect(strangers(approved(shown, "goal"), later)).toEqual([]);
  expect(count({ policy: "policy-ffffffff" }, ["ada"])).toBe(1);
  expect(count({}, ["ada"])).toBe(0);
  expect(count({}, [signer("ada", { validBefore: SIGNING_TIME + 10 })])).toBe(1);
});

test("a preview needs as many signers as its gate does", () => {
  const shown = withFiles(started(PLANNED), { "previews/goal.html": blob("<p>") });
  const known = trust(policy({ people: ["ada", "bob"], gates: { goal: { required: 2 } } }));
  const half = approved(shown, "goal");
  expect(strangers(half, known)).toEqual(["previews/goal.html"]);
  expect(strangers(approved(half, "goal", { by: "bob" }), known)).toEqual([]);
});

test("a policy record holds a copy of each workflow that it replaces, and of nothing else", () => {
  const [old, other] = [blob("old"), blob("other")];
  const copyOf = (entry) => `workflows/${oidOf(entry)}.yaml`;
  const manifest = [
    edit(".skill/workflows/a.yaml", "older", null),
    edit(".skill/workflows/b.yaml", old, "new"),
    edit(".skill/workflows/c.yaml", null, other),
    edit(".skill/prompt.md", other, null),
  ];
  const holding = (files, fields = { manifest }) => {
    const { id, approvals } = policyRecord(policy(), [], fields);
    return strangers(record(id, approvals, files));
  };
  expect(
    holding({ [copyOf(old)]: old, "policy.yaml": policy().files[".skill/policy.yaml"] }),
  ).toEqual([]);
  for (const files of [
    { [copyOf(old)]: other },
    { [copyOf(other)]: old },
    { [copyOf(other)]: other },
  ])
    expect(holding(files)).toHaveLength(1);
  expect(holding({ [copyOf(old)]: old }, {})).toHaveLength(1);
  for (const file of [`a/${copyOf(old)}`, `${copyOf(old)}.sh`])
    expect(roleIn("policy-1234abcd", undefined, file)).toBeUndefined();
});

test("a workflow that no policy has had makes no script an artifact", () => {
  const names = ["run.test.js", "notes.md", "spec.json"];
  const own = withStage(PLANNED, "write", {
    artifacts: names.map((file) => ({ file, kind: "text" })),
  });
  const change = withFiles(
    started(own),
    Object.fromEntries(names.map((name) => [name, blob("x")])),
  );
  expect(strangers(change)).toEqual(["run.test.js"]);
  const approving = trust(policy({ files: { [workflowFile("planned")]: jsonBlob(own) } }));
  expect(strangers(change, approving)).toEqual([]);
});

test("a policy record holds no copy that its statement does not name", () => {
  const signed = policyRecord(policy({ files: { ".skill/openpgp/ada.asc": blob("key") } }), []);
  const files = { "openpgp/ada.asc": blob("key"), "openpgp/run.asc": blob("script") };
  expect(strangers({ ...signed, files })).toEqual(["openpgp/run.asc"]);
});

test("a path that cannot be checked out has no place in a change", () => {
  const previews = [
    "a".repeat(256),
    ".git/a",
    ".GIT./a",
    "git~1/a",
    "a\\.git",
    `${"a/".repeat(500)}a`,
  ];
  for (const name of previews)
    expect(roleIn("a-1234abcd", WITH_DOCS, `previews/${name}`), name).toBeUndefined();
  for (const name of ["a".repeat(255), ".github/a", "a.git"])
    expect(roleIn("a-1234abcd", WITH_DOCS, `previews/${name}`), name).toBe("attachment");
});

test("of approvals in one folder that are not for the same code, each needs authority", () => {
  const signed = vouch([]);
  const [honest] = signed.approvals;
  const beside = (by, fields) => {
    const other = approval(signed.id, [{ ...honest.statement.gates[0], ...fields }], { by });
    const both = record(signed.id, [honest, other], { [other.file]: blob("{}") });
    const isPlain = holdsOnlyRecords(both, undefined, APPROVING);
    return [isPlain, strangersIn(both, APPROVING, SIGNING_TIME).length, strangers(both).length];
  };
  const excuses = [{ rule: "file-valid", path: "a" }];
  expect(beside("eve", {})).toEqual([true, 0, 0]);
  expect(beside("bob", { excuses })).toEqual([false, 0, 0]);
  expect(beside("eve", { excuses })).toEqual([false, 1, 0]);
});

test.each([
  ["a vouch", "before", true, vouch],
  ["a vouch", "after", true, vouch],
  ["a vouch", "other", false, vouch],
  ["a result", "after", false, result],
])("a copy arrives only if a vouch names its content: in %s, %s, %s", (_, text, arrives, sign) => {
  const signed = sign([edit("new.json", null, "new"), edit("a.json", "before", "after")]);
  const file = copyFile(oidOf(blob(text)));
  const files = { ...signed.files, [file]: blob(text) };
  expect(strangers({ ...signed, files })).toEqual(arrives ? [] : [file]);
});
