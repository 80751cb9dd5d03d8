// A record may hold approvals of several versions. The target and every audit must apply the same one.
import { expect, test } from "vitest";
import { unkeptApprovals } from "../../lib/judge/coverage/policy-edits.ts";
import { approval, edit, policy, policyRecord, ROOT, record, unsigned } from "../core/facts.ts";
import { firstCommit, land, refused, vouch } from "./history.ts";

const start = firstCommit({ "pay.js": "1\n", "a.js": "1\n" });
const [OWNED, FREE] = [edit("pay.js", "1\n", "2\n"), edit("a.js", "1\n", "2\n")];
const owners = [{ paths: ["pay.js"], people: ["ada"] }];
const owning = policy({ id: "policy-00000001", owners });

/** One record in which bob signs each of these edits, in turn. */
function versions(...edits) {
  const all = edits.map((one) => vouch(one));
  const [{ id }] = all;
  const approvals = all.map((one) => approval(id, one.approvals[0].statement.gates, { by: "bob" }));
  return record(id, approvals, Object.assign({}, ...all.map(({ files }) => files)));
}
const only = (signed, ...approvals) => ({ ...signed, approvals });

test("a version that the policy would take does not land once another was signed after it", async () => {
  const arriving = (signed) => land(start, { "a.js": "2\n" }, [signed], { policy: owning });
  expect((await arriving(versions(FREE, OWNED))).manifests).toMatchObject([
    { flaw: { code: "signer", text: "another version of it was signed later" } },
  ]);
  expect(await refused(arriving(versions(OWNED, FREE)))).toEqual([]);

  const both = versions(FREE, OWNED);
  const [earlier, later] = both.approvals;
  expect(await refused(arriving(only(both, earlier, unsigned(later))))).toEqual([]);
});

test("an earlier version does not hide that the last has lost its authority", async () => {
  const signed = versions(FREE, OWNED);
  const audited = (files, keeps) => {
    const edited = policyRecord(owning, [policy()], { keeps });
    return refused(land(start, files, [signed, edited], { past: true }));
  };
  const [earlier, later] = signed.approvals.map(({ digest }) => digest);
  expect(await audited({ "pay.js": "2\n" }, [])).toEqual(["pay.js"]);
  expect(await audited({ "pay.js": "2\n" }, [later])).toEqual([]);
  expect(await audited({ "a.js": "2\n" }, [earlier])).toContain("a.js");

  const chain = [{ policy: policy() }, { policy: owning, grant: { keeps: [] } }];
  expect(unkeptApprovals([signed], ROOT, chain)).toMatchObject([{ digests: [earlier, later] }]);
  expect(unkeptApprovals([versions(OWNED, FREE)], ROOT, chain)).toEqual([]);
});
