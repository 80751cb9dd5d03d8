// A bot's key may be stolen, so these sign whatever a thief would.
import { expect, test } from "vitest";
import { unauthorisedVouches } from "../../lib/judge/commit.ts";
import { contentsToCopy } from "../../lib/judge/coverage/bot-keys.ts";
import { copyFile } from "../../lib/judge/coverage/signed-manifests.ts";
import { parseDataFile } from "../../lib/store/parse/data-file.ts";
import { oidOf } from "../../lib/workflow/manifest.ts";
import { differenceOutside } from "../../lib/workflow/signers/bots.ts";
import {
  approval,
  edit,
  executable,
  lines,
  link,
  policy,
  policyRecord,
  postdated,
  trust,
  unsigned,
} from "../core/facts.ts";
import { diffOf } from "../core/runs.ts";
import {
  audit,
  commit,
  firstCommit,
  flawsIn,
  land,
  lookupsAt,
  refused,
  rename,
  result,
  vouch,
} from "./history.ts";

const DEPS = {
  paths: ["package.json", "*.lock", "**/yarn.lock", "vendor/"],
  keys: { "package.json": ["dependencies"] },
};
const team = (settings = {}) =>
  policy({ people: ["ada", "bob", "deps"], bots: { deps: DEPS }, ...settings });

const block = (version = 1) => ({ a: 1, b: 1, c: 1, left: version, d: 1, e: 1, f: 1 });
const text = (value) => `${JSON.stringify(value, null, 2)}\n`;
const manifest = (version = 1, more = {}) =>
  text({ name: "shop", dependencies: block(version), scripts: { test: "make" }, ...more });
const base = firstCommit({ "package.json": manifest(), "a.lock": "1\n", "src.js": "1\n" });

function byBot(edits, fields = {}) {
  const signed = vouch(edits, { by: ["deps"], base, ...fields });
  const blobs = [edits].flat(2).flatMap((delta) => [delta.old ?? [], delta.new ?? []].flat());
  const copies = blobs.map((entry) => [copyFile(oidOf(entry)), `100644 ${oidOf(entry)}`]);
  return { ...signed, files: { ...signed.files, ...Object.fromEntries(copies) } };
}
const bump = (from = 1, to = 2) => edit("package.json", manifest(from), manifest(to));
const LOCK = edit("a.lock", "1\n", "2\n");
const SCRIPT = edit("package.json", manifest(), manifest(1, { scripts: {} }));
const linesWithout = (unread) => async (entry) =>
  entry === unread ? undefined : lookupsAt(base).linesOf(entry);

async function flawOf(signed, facts = {}) {
  const { manifests } = await land(base, {}, [signed], { policy: team(), ...facts });
  return manifests[0]?.flaw?.text;
}

test("a bot's update lands with no person, whatever the policy asks of people", async () => {
  const strict = team({
    gates: { result: { required: 2, people: ["ada", "bob"] } },
    require_touch: true,
  });
  const files = { "package.json": manifest(2), "a.lock": "2\n" };
  expect(await refused(land(base, files, [byBot([bump(), LOCK])], { policy: strict }))).toEqual([]);
});

test.each([
  ["change src.js", edit("src.js", "1\n", "2\n")],
  [
    "change scripts in package.json",
    edit("package.json", manifest(), manifest(2, { scripts: {} })),
  ],
  ["change bin in package.json", edit("package.json", manifest(), manifest(1, { bin: "x" }))],
  ["change package.json unless", edit("package.json", manifest(), null)],
  ["change package.json unless", edit("package.json", manifest(), '{"a":1,"a":2}')],
  ["change what kind of file", edit("a.lock", "1\n", executable("1\n"))],
  ["change what kind of file", edit("b.lock", null, link("src.js"))],
  ["change a.lock/index.js", edit("a.lock/index.js", null, "1\n")],
  ["change .skill/archive/yarn.lock", edit(".skill/archive/yarn.lock", "1\n", "2\n")],
  ["add .github/workflows/yarn.lock", edit(".github/workflows/yarn.lock", null, "1\n")],
  ["rename a.lock", rename("a.lock", "b.lock", "1\n")],
  ["excuse earlier commits", { ...LOCK, landed: true }],
])("a bot may not %s", async (what, edits) => {
  expect(await flawOf(byBot(edits))).toContain(`the bot deps may not ${what}`);
  expect(await flawOf(byBot(edits), { past: true })).toContain(what);
});

test("a bot supersedes nothing, excuses nothing, opens no gate and signs no policy", async () => {
  for (const allowed of [
    LOCK,
    edit("vendor/a/b.js", null, "1\n"),
    edit("a/yarn.lock", "1\n", "2\n"),
  ])
    expect(await flawOf(byBot(allowed))).toBeUndefined();
  for (const fields of [
    { supersedes: { "a.lock": ["x"] } },
    { excuses: [] },
    { strikes: [] },
    { format: 1 },
  ])
    expect(await flawOf(byBot(LOCK, fields))).toContain("the bot deps may not");
  expect(await flawOf(result(LOCK, { by: "deps" }))).toContain("may not open the gate result");

  const edited = policyRecord(policy({ id: "policy-00000001" }), [team()], { by: ["deps"] });
  expect((await land(base, {}, [edited], { policy: team() })).chain).toHaveLength(1);
});

test("a bot counts as no person, and passes an owner's path only where it is named", async () => {
  const source = vouch(edit("src.js", "1\n", "2\n"), { by: ["ada", "deps"] });
  const two = team({ gates: { vouch: { required: 2 } } });
  expect(await flawOf(source, { policy: two })).toContain("still needs 1 signature");

  const ownedBy = (...people) => ({ policy: team({ owners: [{ paths: ["*.lock"], people }] }) });
  expect(await flawOf(byBot(LOCK), ownedBy("ada"))).toBe(
    "it still needs 1 signature from ada, as an owner of a.lock",
  );
  expect(await flawOf(byBot(LOCK), ownedBy("ada", "deps"))).toBeUndefined();
  expect(await flawOf(byBot(LOCK, { by: ["deps", "ada"] }), ownedBy("ada"))).toBeUndefined();
});

test("its record must hold what it signed, and its hunks must lead from the one to the other", async () => {
  expect(await flawOf(vouch(bump(), { by: ["deps"] }))).toContain("may not change package.json");
  for (const lie of [
    diffOf(manifest(), manifest(2, { bin: "x" })),
    diffOf(manifest(3), manifest(2)),
  ]) {
    const lookups = { hunksOf: async () => lie.signed };
    expect(await flawOf(byBot(bump()), { lookups })).toContain("misstate its edit");
  }
});

test("hunks that overlap do not pass for the emptying of a file", async () => {
  const bots = { deps: { paths: ["a.toml"], keys: { "a.toml": ["v"] } } };
  const { signed } = diffOf("v = 1\n", "w = 2\n");
  const hunksOf = async () => ({ ...signed, hunks: [...signed.hunks, ...signed.hunks] });
  const emptied = byBot(edit("a.toml", "v = 1\n", ""));
  const facts = { policy: team({ bots }), lookups: { hunksOf } };
  expect(await flawOf(emptied, facts)).toContain("misstate its edit");
});

test("its record holds a copy of each side of a file with listed keys, named by its blob", () => {
  const [added, removed] = [edit("package.json", null, "{}"), edit("package.json", "[]", null)];
  expect(contentsToCopy(DEPS, [LOCK, bump()])).toEqual([bump().old, bump().new]);
  expect(contentsToCopy(DEPS, [added, removed])).toEqual([added.new, removed.old]);
  expect(copyFile("0123456789abcdef")).toBe("approvals/0123456789ab.copy");
});

test.each([
  ["its hunks", { hunksOf: async () => undefined }],
  ["the old lines", { linesOf: linesWithout(bump().old) }],
  ["the new lines", { linesOf: linesWithout(bump().new) }],
])("its edit is not believed where %s cannot be read", async (_, lookups) => {
  expect(await flawOf(byBot(bump()), { lookups })).toContain("misstate its edit");
});

test("where several patterns list keys for a file, it must stay within each", async () => {
  const keys = { "*.json": ["dependencies", "scripts"], ...DEPS.keys };
  expect(await flawOf(byBot(bump()), { policy: withKeys(0, keys) })).toBeUndefined();
  expect(await flawOf(byBot(SCRIPT), { policy: withKeys(0, keys) })).toContain("change scripts");
});

test("its hunks are placed in a file with no listed keys, whatever that holds", async () => {
  const [old, now] = [1, 2].map((version) => lines(`a b c d ${version} e f g h`));
  const update = byBot(edit("a.lock", old, now));
  const target = firstCommit({ "a.lock": `${old}z\n` });
  const landing = land(target, { "a.lock": `${now}z\n` }, [update], { policy: team() });
  expect(await refused(landing)).toEqual([]);
});

/** With no indentation, no heading says where a hunk belongs. */
const nested = (key, version, more = {}) =>
  text({ [key]: { inner: block(version) }, ...more }).replace(/^ +/gm, "");

test("its keys are compared on what lands, where its hunks have had to be placed", async () => {
  const landsUnder = (key, by = ["deps"]) => {
    const target = firstCommit({ "package.json": nested(key, 1, { z: 1 }) });
    const [old, now] = [1, 2].map((version) => nested("dependencies", version));
    const files = { "package.json": nested(key, 2, { z: 1 }) };
    const update = byBot(edit("package.json", old, now), { by });
    return refused(land(target, files, [update], { policy: team() }));
  };
  expect(await landsUnder("scripts", ["ada"])).toEqual([]);
  expect(await landsUnder("dependencies")).toEqual([]);
  expect(await landsUnder("scripts")).toEqual(["package.json"]);
});

test("several updates land together beside a person's edit, and pass the audit", async () => {
  const script = { scripts: { test: "make all" } };
  const records = [
    vouch(edit("package.json", manifest(), manifest(1, script)), { base }),
    byBot(bump(1, 2)),
    byBot(bump(2, 3)),
  ];
  const head = commit(base, { "package.json": manifest(3, script) }, ...records);
  const facts = { policy: team() };
  expect(
    await refused(land(base, { "package.json": manifest(3, script) }, records, facts)),
  ).toEqual([]);
  expect(await refused(audit(base, head, facts))).toEqual([]);
});

test("no edit follows a rename into a path whose owner has not signed it, and a bot's follows none", async () => {
  const [old, now] = ["a\nb\nc\n", "a\nB\nc\n"];
  const start = firstCommit({ "x.lock": old });
  const moved = commit(
    start,
    { "x.lock": null, "pay.lock": old },
    vouch(rename("x.lock", "pay.lock", old)),
  );
  const follows = (by, owners) => {
    const signed = vouch(edit("x.lock", old, now), { by: [by], base: start });
    return refused(land(moved, { "pay.lock": now }, [signed], { policy: team({ owners }) }));
  };
  const owners = [{ paths: ["pay.lock"], people: ["ada"] }];
  expect(await follows("bob", [])).toEqual([]);
  expect(await follows("bob", owners)).toContain("pay.lock");
  expect(await follows("ada", owners)).toEqual([]);
  expect(await follows("deps", [])).toContain("pay.lock");

  const owning = policyRecord(team({ id: "policy-00000001", owners }), [team()], { keeps: [] });
  const signed = vouch(edit("x.lock", old, now), { by: ["bob"], base: start });
  const together = land(moved, { "pay.lock": now }, [owning, signed], { policy: team() });
  expect(await refused(together)).toContain("pay.lock");
});

test.each([
  ["a.toml", "[tool.x]\nv = 1\nrun = 'a'\n", "[tool.x]\nv = 2\nrun = 'a'\n", undefined],
  ["a.toml", "[tool.x]\nv = 1\nrun = 'a'\n", "[tool.x]\nv = 2\nrun = 'b'\n", "tool.x.run"],
  ["a.toml", "limit = inf\n", "limit = -inf\n", "limit"],
  ["a.toml", "n = 1\n", "n = 1.0\n", "n"],
  ["a.yml", "tool: {x: {v: &v 1}}\nrun: *v\n", "tool: {x: {v: &v 2}}\nrun: *v\n", "run"],
  ["a.yaml", "tool: {x: {v: 1}}\n", "tool: {x: {v: 1}}\npush:\n", "push"],
  ["a.yaml", "run: a\n", "run: a\n<<: { run: b }\n", "<<"],
  ["a.yaml", "<<: { run: a }\n", '"<<": { run: a }\n', "<<"],
  ["a.yaml", '"on": a\n', `"on": b\n'"on"': a\n`, '"on"'],
  ["a.yaml", "python: 3.10\n", "python: 3.1\n", "python"],
  ["a.yaml", 'debug: "no"\n', "debug: no\n", "debug"],
  ["a.json", '{"a":1,"b":2}', '{"b":2,"a":1}', "the order of its top level"],
  ["a.json", '{"tool":{"x":{}}}', '{"tool":{"x":{"v":1}}}', undefined],
  ["a.json", "{}", '{"__proto__":{"run":1}}', "__proto__"],
])(
  "in %s, from %j to %j, what differs outside the listed key is %s",
  async (path, old, now, place) => {
    const [before, after] = await Promise.all(
      [old, now].map((one) => parseDataFile(path, Buffer.from(one))),
    );
    expect(differenceOutside(["tool.x.v"], before.value, after.value)).toBe(place);
  },
);

test.each(["\r", "\u0085", "\u2028", "\f", "\ufeff"])(
  "a file is not compared if %j might end a comment",
  async (end) => {
    expect(await parseDataFile("a.yaml", Buffer.from("a: 1 # note\r\nb: 2\n"))).toBeDefined();
    expect(await parseDataFile("a.yaml", Buffer.from(`a: 1 # note${end}b: 2\n`))).toBeUndefined();
  },
);

test.each(["a:;id;", "a?b", "a@b", "a.b", "é"])(
  "a file is not compared if readers may end the anchor &%s at different places",
  async (name) => {
    const parsed = (anchor) => parseDataFile("a.yaml", Buffer.from(`run: &${anchor} make\n`));
    expect(await parsed("Shared_step-1")).toBeDefined();
    expect(await parsed(name)).toBeUndefined();
  },
);

test.each(['?"x', "a?b", "it's", "a#b", ":a"])(
  "a file is not compared if %s stands unquoted between brackets",
  async (value) => {
    const parsed = (text) => parseDataFile("a.yaml", Buffer.from(`\ufeff${text}\n`));
    expect(await parsed(`a: ${value}\nb: [node:18, ^1.2, ${JSON.stringify(value)}]`)).toBeDefined();
    expect(await parsed(`a: [${value}]`)).toBeUndefined();
    expect(await parsed(`a: { b: ${value} }`)).toBeUndefined();
  },
);

test.each([
  [
    "a.json",
    '{"a":"1e999 \\" 0.12345678901234567890","b":[0.50,1e+21,-0.30000000000000004]}',
    true,
  ],
  ["a.json", '{"a":1000000000000000063.0}', false],
  ["a.json", '{"a":[-0.123456789012345684]}', false],
  ["a.json", '{"a":1e-400}', false],
  ["a.toml", "a = 1000000000000000063\nb = '0.123456789012345684'", true],
  ["a.toml", "a = 90.50\nb = '1.2.3'", true],
  ["a.toml", "[a]\nb = [0.123_456_789_012_345_684]", false],
  ["a.toml", "[a]\nb = [2027-02-30]", false],
])("in %s, whether %j is read exactly enough to compare is %s", async (path, text, isCompared) => {
  expect((await parseDataFile(path, Buffer.from(text))) !== undefined).toBe(isCompared);
});

test("a file is not compared if a key has an anchor, or if it names a YAML version", async () => {
  expect(await parseDataFile("a.yaml", Buffer.from("%YAML 1.1\n---\na: off\n"))).toBeUndefined();
  expect(await parseDataFile("a.yaml", Buffer.from("a: &x 1\nb: *x\n"))).toBeDefined();
  expect(await parseDataFile("a.yaml", Buffer.from("&x a: 1\nb: *x\n"))).toBeUndefined();
});

test("a bot's vouch in a person's folder neither takes its place nor makes its excuses count", async () => {
  const excuses = [{ rule: "records-kept", path: "a" }];
  const persons = vouch(edit("src.js", "1\n", "2\n"), { excuses });
  const rival = approval(persons.id, byBot(LOCK).approvals[0].statement.gates, { by: "deps" });
  const later = postdated(rival);
  const both = { ...persons, approvals: [...persons.approvals, later] };
  const arriving = async (record, settings) =>
    (await land(base, {}, [record], { policy: team(settings) })).manifests;
  expect(await arriving(both)).toMatchObject([{ people: ["ada"], flaw: { code: "signer" } }]);
  const two = { gates: { vouch: { required: 2 } } };
  expect(await arriving(both, two)).toMatchObject([{ flaw: { code: "awaits-signers" } }]);

  const verdicts = [{ approvals: both.approvals.map((one) => ({ approval: one })) }];
  const manifests = await arriving({ ...persons, approvals: [later] }, two);
  expect(manifests).toMatchObject([{ people: ["deps"], flaw: undefined }]);
  expect(unauthorisedVouches(verdicts, { manifests, policy: team(two) })).toEqual([
    { id: persons.id },
  ]);
});

const withKeys = (number, keys) =>
  team({ id: `policy-0000000${number}`, bots: { deps: { ...DEPS, keys } } });

/** The facts for a move of a release, while the target is at `tip` and has had this chain of policies. */
function onRelease(tip, ...chain) {
  const target = { tip: tip.id, trust: trust(...chain.map((one) => one.policy)) };
  return { policy: chain[0].policy, branch: { name: "release/1", target, chain } };
}

test("an audit accepts keys that a bot has lost only for the updates that were kept", async () => {
  const [narrow, wide] = [DEPS.keys, { "package.json": ["dependencies", "scripts"] }];
  for (const history of [
    [undefined, narrow],
    [wide, narrow],
    [narrow, wide, narrow],
  ]) {
    const flawAfter = (signed, keeps) => {
      const chain = history.map((keys, at) => ({ policy: withKeys(at, keys), grant: { keeps } }));
      return flawOf(signed, { ...onRelease(base, ...chain), past: true });
    };
    const [beyond, within] = [SCRIPT, bump()].map((one) => byBot(one, { branch: "release/1" }));
    expect(await flawAfter(beyond, [])).toContain("may not change scripts");
    expect(await flawAfter(beyond, [beyond.approvals[0].digest])).toBeUndefined();
    expect(await flawAfter(within, [])).toBeUndefined();
  }
});

test("a backport of a bot's update is placed within its present keys, though it was kept", async () => {
  const [old, now] = [1, 2].map((version) => nested("dependencies", version));
  const update = byBot(edit("package.json", old, now));
  const tip = commit(firstCommit({ "package.json": old }), { "package.json": now }, update);
  const backport = (keys) => {
    const edited = { policy: withKeys(1, keys), grant: { keeps: [update.approvals[0].digest] } };
    const facts = onRelease(tip, { policy: withKeys(0, undefined) }, edited);
    const release = firstCommit({ "package.json": nested("scripts", 1) });
    return refused(land(release, { "package.json": nested("scripts", 2) }, [update], facts));
  };
  expect(await backport(undefined)).toEqual([]);
  expect(await backport(DEPS.keys)).toEqual(["package.json"]);
});

test.each([
  ["a person's, and is a bot's now", ["person", "narrow"], ["dependencies"]],
  ["a narrow bot's, and is a wider one's now", ["narrow", "both"], ["dependencies", "scripts"]],
  ["a wide bot's, and has other keys now", ["wide", "other"], []],
  ["a bot's", ["wide", "gone"], []],
  ["a person's, then a bot's", ["person", "narrow", "gone"], []],
  ["always a person's", ["person", "gone"], ["dependencies", "scripts"]],
])("a kept backport, signed by a key that was %s", async (_, history, placedUnder) => {
  const withLimits = (keys) => ({ bots: { deps: { ...DEPS, keys } } });
  const settings = {
    person: { bots: {} },
    wide: withLimits(undefined),
    both: withLimits({ "package.json": ["dependencies", "scripts"] }),
    narrow: withLimits(DEPS.keys),
    other: withLimits({ "package.json": ["scripts"] }),
    gone: { bots: {}, people: ["ada"] },
  };
  const [old, now] = [1, 2].map((version) => nested("dependencies", version));
  const alone = byBot(edit("package.json", old, now));
  const update = { ...alone, approvals: [unsigned(alone.approvals[0]), ...alone.approvals] };
  const chain = history.map((role, at) => ({
    policy: team({ id: `policy-0000000${at}`, ...settings[role] }),
    grant: { keeps: [update.approvals[0].digest] },
  }));
  const tip = commit(firstCommit({ "package.json": old }), { "package.json": now }, update);
  const gapsUnder = (key) => {
    const [release, files] = [1, 2].map((version) => ({ "package.json": nested(key, version) }));
    return refused(land(firstCommit(release), files, [update], onRelease(tip, ...chain)));
  };
  for (const key of ["dependencies", "scripts"])
    expect(await gapsUnder(key), key).toEqual(placedUnder.includes(key) ? [] : ["package.json"]);
});

test("an audit holds a person's key that became a bot's to its keys, unless the edit was kept", async () => {
  const signed = byBot(SCRIPT, { branch: "release/1" });
  const flawAfter = (keeps) => {
    const demoted = { policy: withKeys(1, DEPS.keys), grant: { keeps } };
    return flawOf(signed, {
      ...onRelease(base, { policy: team({ bots: {} }) }, demoted),
      past: true,
    });
  };
  expect(await flawAfter([])).toContain("may not change scripts");
  expect(await flawAfter([signed.approvals[0].digest])).toBeUndefined();
});

test.each([
  ["beyond its keys", SCRIPT],
  ["in a file that it may write whole", LOCK],
])("a bot's signature does not keep a leaver's edit %s", async (_, change) => {
  const signed = vouch(change, { by: ["bob", "deps"] });
  const flawAfter = (keeps) => {
    const without = team({ id: "policy-00000001", people: ["ada", "deps"] });
    const removal = policyRecord(without, [team()], { keeps });
    return flawsIn(land(base, {}, [signed, removal], { policy: team() }));
  };
  expect(await flawAfter([])).toEqual(["signer"]);
  expect(await flawAfter(signed.approvals.map(({ digest }) => digest))).toEqual([undefined]);
});

test("nor does it keep another bot's", async () => {
  const bots = { deps: DEPS, bob: DEPS };
  const signed = byBot(LOCK, { by: ["deps", "bob"] });
  const without = team({ id: "policy-00000001", people: ["ada", "deps"] });
  const removal = policyRecord(without, [team({ bots })], { keeps: [] });
  const arriving = land(base, {}, [signed, removal], { policy: team({ bots }) });
  expect(await flawsIn(arriving)).toEqual(["signer"]);
  expect(await flawsIn(land(base, {}, [byBot(SCRIPT)], { policy: team() }))).toEqual(["bot-keys"]);
});

test("an update that a bot could no longer sign is kept on the target alone, until a person vouches", async () => {
  const scripts = manifest(1, { scripts: {} });
  const forth = edit("package.json", manifest(), scripts);
  const update = byBot(forth);
  const keeps = [update.approvals[0].digest];
  const tip = commit(base, { "package.json": scripts }, update);
  const backport = (keys, ...records) => {
    const edited = { policy: withKeys(1, keys), grant: { keeps } };
    const facts = onRelease(tip, { policy: withKeys(0, undefined) }, edited);
    return land(base, { "package.json": scripts }, [update, ...records], facts);
  };
  expect(await refused(backport(undefined))).toEqual([]);
  const coverage = await backport(DEPS.keys);
  expect(await refused(coverage)).toEqual(["package.json"]);

  const repair = vouch(forth, { branch: "release/1", supersedes: coverage.conflicts });
  expect(await refused(backport(DEPS.keys, repair))).toEqual([]);
});

test.each([
  ["loses the file", { deps: { paths: ["*.lock"] } }],
  ["gains another key", { deps: { ...DEPS, keys: { "package.json": ["dependencies", "bin"] } } }],
  ["is a bot no more", {}],
])("a bot that %s does not gain the whole file", async (_, bots) => {
  const signed = byBot(SCRIPT, { branch: "release/1" });
  const later = team({ id: "policy-00000001", bots });
  const edited = { policy: later, grant: { keeps: [signed.approvals[0].digest] } };
  const facts = { ...onRelease(base, { policy: team() }, edited), past: true };
  expect(await flawOf(signed, facts)).toContain("may not change scripts");
});

test("only an owner drops another approval's edit of their path", async () => {
  const owned = { policy: team({ owners: [{ paths: ["src.js"], people: ["ada"] }] }) };
  const dropping = (by) => vouch([], { by: [by], supersedes: { "src.js": ["vouch-1@1"] } });
  expect(await flawOf(dropping("bob"), owned)).toContain("as an owner of src.js");
  expect(await flawOf(dropping("ada"), owned)).toBeUndefined();
});
