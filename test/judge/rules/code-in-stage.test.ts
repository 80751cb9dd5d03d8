import { expect, test } from "vitest";
import { permissionToWrite } from "../../../lib/judge/rules/code-in-stage.ts";
import {
  advanced,
  approvalOf,
  approved,
  changeAt,
  earned,
  started,
  withApprovals,
  withArtifact,
  withEntry,
  withRequest,
} from "../../core/changes.ts";
import { outline, policy, record, trust, unsigned } from "../../core/facts.ts";
import { PLANNED, TODO } from "../../core/workflows.ts";
import { commitFacts, step } from "../commits.ts";

const [planning, writing] = [changeAt("plan", PLANNED), changeAt("write", PLANNED)];
const whileOpen = (...open) => permissionToWrite(commitFacts({ open }));
const inStep = (before, after) => permissionToWrite(step(before, after));
const allowed = ({ allows }) => ["src/a.js", "lib/b.js", "specs/csv/c.md"].filter(allows);
const refusal = (permission, ...paths) => outline([permission.refuse(paths)])[0];

test("with no change open, no code is written", () => {
  expect(allowed(whileOpen())).toEqual([]);
  expect(refusal(whileOpen(), "a", "b")).toBe("code-in-stage a,b > agent git-skill start <name>");
  expect(whileOpen().refuse(["a", "b"])).toMatchObject({
    path: "a",
    message: "a, b may not change: no change is open.",
  });
  expect(allowed(whileOpen(started()))).toHaveLength(3);
});

test("code is written only in a writing stage", () => {
  const reviewed = changeAt("review", PLANNED);
  expect(allowed(whileOpen(planning))).toEqual([]);
  expect(refusal(whileOpen(planning), "a")).toBe("code-in-stage a > agent git-skill next");
  expect(allowed(whileOpen(reviewed))).toEqual([]);
  expect(refusal(whileOpen(reviewed), "a")).toBe("code-in-stage a > agent git-skill reopen write");
  expect(allowed(whileOpen(planning, writing))).toEqual(["src/a.js"]);
});

test("the stage is the effective one, under the trust that is given", () => {
  expect(allowed(whileOpen(withArtifact(writing, "todo.md", { ...TODO, scope: ["**"] })))).toEqual(
    [],
  );
  expect(allowed(whileOpen(writing))).toEqual(["src/a.js"]);
  const strangers = commitFacts({ open: [writing], trust: trust(policy({ people: ["eve"] })) });
  expect(allowed(permissionToWrite(strangers))).toEqual([]);
});

test("a path outside the scope is requested, and allowed once that is approved", () => {
  const request = `code-in-scope lib/b.js > agent git-skill request lib/b.js -m "<why>"`;
  expect(refusal(whileOpen(writing), "lib/b.js")).toBe(request);

  const asked = withRequest(writing, "scope-1", ["lib/**"]);
  expect(allowed(whileOpen(asked))).toEqual(["src/a.js"]);
  expect(refusal(whileOpen(asked), "lib/b.js")).toBe(
    "code-in-scope lib/b.js > human git-skill approve",
  );
  expect(refusal(whileOpen(asked), "lib/b.js", "c")).toContain("> agent git-skill request");
  expect(allowed(whileOpen(approved(asked, "scope-1")))).toEqual(["src/a.js", "lib/b.js"]);
});

test("a change's own files may be edited in any stage", () => {
  const change = started({ ...PLANNED, folder: ["specs/{name}"] });
  expect(allowed(whileOpen(change))).toEqual(["specs/csv/c.md"]);
  expect(allowed(inStep(undefined, change))).toEqual(["specs/csv/c.md"]);
});

test("a squash may write what its own entries let it", () => {
  expect(allowed(inStep(undefined, changeAt("done", PLANNED)))).toEqual(["src/a.js"]);
  expect(allowed(inStep(undefined, planning))).toEqual([]);
  expect(allowed(inStep(writing, advanced(earned(writing))))).toEqual([]);
  expect(allowed(inStep(planning, withEntry(planning, "advance", "nowhere")))).toEqual([]);
  expect(allowed(inStep(writing, undefined))).toEqual([]);
  expect(allowed(inStep(undefined, record("vouch-1234abcd", [])))).toEqual([]);
});

test("that is the scope that was signed on entering, and later requests", () => {
  const forged = withApprovals(planning, unsigned(approvalOf(planning, "todo_plan")));
  expect(allowed(inStep(undefined, advanced(forged)))).toEqual([]);

  const back = withEntry(writing, "reopen", "plan", { voids: ["todo_plan"] });
  const widened = approved(
    withArtifact(back, "todo.md", { ...TODO, scope: ["lib/**"] }),
    "todo_plan",
  );
  expect(allowed(inStep(undefined, widened))).toEqual(["src/a.js"]);
  expect(allowed(inStep(widened, advanced(widened)))).toEqual(["lib/b.js"]);

  const voidedOnEntering = withEntry(writing, "reopen", "write", { voids: ["todo_plan"] });
  expect(allowed(inStep(writing, voidedOnEntering))).toEqual([]);

  const later = withRequest(withEntry(writing, "reject", "plan"), "scope-1", ["lib/**"]);
  expect(allowed(inStep(undefined, approved(later, "scope-1")))).toEqual(["src/a.js", "lib/b.js"]);
});
