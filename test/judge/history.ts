// A repository in memory, for the landing judge. Texts stand for their blobs throughout.
import { findCoverage } from "../../lib/judge/coverage/coverage.ts";
import { hunksFile, signedManifest } from "../../lib/judge/coverage/signed-manifests.ts";
import { parseDataFile } from "../../lib/store/parse/data-file.ts";
import { isRegularFile, oidOf } from "../../lib/workflow/manifest.ts";
import { advanced, approved, changeAt, withFiles } from "../core/changes.ts";
import { approval, blob, edit, jsonBlob, policy, ROOT, record, textOf } from "../core/facts.ts";
import { diffOf, digestsOf } from "../core/runs.ts";
import { QUICK } from "../core/workflows.ts";

const commits = new Map();

/** A commit on one parent, several or none, with these files changed (null deletes) and these records archived. */
export function commit(onto, files = {}, ...records) {
  const parents = [onto ?? []].flat();
  const tree = new Map(parents.toReversed().flatMap((parent) => [...parent.tree]));
  const archived = records.flatMap(({ folder, files }) =>
    Object.entries(files).map(([file, entry]) => [`${folder}/${file}`, entry]),
  );
  for (const [path, text] of [...Object.entries(files), ...archived]) {
    if (text === null) tree.delete(path);
    else tree.set(path, blob(text));
  }
  const all = new Set([...parents.flatMap((parent) => parent.records), ...records]);
  const made = { id: `commit-${commits.size}`, parents, tree, records: [...all] };
  commits.set(made.id, made);
  return made;
}

export const firstCommit = (files) => commit(undefined, files);

export function deltasBetween(from, to) {
  const paths = new Set([...(from?.tree.keys() ?? []), ...to.tree.keys()]);
  return [...paths]
    .map((path) => ({ path, old: from?.tree.get(path) ?? null, new: to.tree.get(path) ?? null }))
    .filter((delta) => delta.old !== delta.new);
}

/** A commit and its ancestors, parents first. */
const ancestry = (tip) => (tip ? [...new Set([...tip.parents.flatMap(ancestry), tip])] : []);
const recordsSince = (base, tip) => tip.records.filter((one) => !base?.records.includes(one));

/** A rename, as a manifest lists it. */
export const rename = (from, to, old, now = old, more = {}) => [
  edit(from, old, null, more),
  edit(to, null, now, { from, ...more }),
];

/** The fields of a grant that signs these edits, and the file of their hunks. */
function signedCode(edits, { base, format = 2, ...grant }) {
  const manifest = [edits].flat(2);
  const entry = format === 2 ? jsonBlob(manifest) : undefined;
  return {
    grant: { manifest, hunks: entry && oidOf(entry), base: base?.id, ...grant },
    files: entry ? { [hunksFile(oidOf(entry))]: entry } : {},
  };
}

let made = 0;
const nextId = (name) => `${name}-${String(++made).padStart(8, "0")}`;

/** `base` is the commit that the target was at, and `under` the policy. Other fields go into the grant. */
export function vouch(edits, { by = ["ada"], under = policy(), ...fields } = {}) {
  const id = nextId("vouch");
  const { grant, files } = signedCode(edits, fields);
  const gates = [{ gate: "vouch", digest: id, ...grant }];
  const approvals = by.map((name) => approval(id, gates, { by: name, policy: under.id }));
  return record(id, approvals, files);
}

/** A finished change, with the same options. */
export function result(edits, { by = "ada", under = policy(), workflow = QUICK, ...fields } = {}) {
  const { grant, files } = signedCode(edits, { lines: 1, ...fields });
  const reviewed = changeAt("review", workflow, nextId("change"));
  return withFiles(advanced(approved(reviewed, "result", { grant, by, policy: under.id })), files);
}

export const manifestIn = (one) => signedManifest(one, one.approvals, () => policy());
export const keyOf = (one) => manifestIn(one).key;

const isText = (entry) => entry === null || (isRegularFile(entry) && !textOf(entry).includes("\0"));

export function lookupsAt(head, start) {
  return {
    entryAt: async (id, path) => commits.get(id)?.tree.get(path) ?? null,
    deltasSince: async (id) => deltasBetween(commits.get(id), head),
    linesOf: async (entry) => (isRegularFile(entry) ? digestsOf(textOf(entry)) : undefined),
    workflowIn: async (oid) => JSON.parse(textOf(`100644 ${oid}`) ?? "null") ?? undefined,
    recordAt: async (id, folder) => commits.get(id).records.find((one) => one.folder === folder),
    tipOf: async () => undefined,
    keptApprovals: async () => new Set(),
    archivedBetween: async (base, id) => recordsSince(commits.get(base), commits.get(id)),

    async isAncestor(older, id) {
      if (!older || !id) throw new Error("Two commits are needed.");
      return ancestry(commits.get(id)).some((one) => one.id === older);
    },

    hasHunks: async ({ hunks }) => hunks !== undefined,

    async hunksOf({ hunks, grant }, delta) {
      const { old } = grant.manifest.find(({ path }) => path === delta.from) ?? delta;
      if (!hunks || !isText(old) || !isText(delta.new)) return undefined;
      if (old && delta.new && oidOf(old) === oidOf(delta.new)) return undefined;
      return diffOf(textOf(old) ?? "", textOf(delta.new) ?? "").signed;
    },

    async valueIn(path, files, lines) {
      const known = files.flatMap((entry) => textOf(entry)?.split(/(?<=\n)/) ?? []);
      const texts = new Map(known.map((text) => [digestsOf(text)[0], text]));
      const wanted = lines?.map((line) => texts.get(line)) ?? [textOf(files[0])];
      return wanted.includes(undefined)
        ? undefined
        : parseDataFile(path, Buffer.from(wanted.join("")));
    },

    async history() {
      const known = ancestry(start);
      return ancestry(head)
        .filter((one) => !known.includes(one))
        .map((one) => ({
          id: one.id,
          parents: one.parents.map(({ id }) => id),
          diffs: (one.parents.length > 0 ? one.parents : [undefined]).map((parent) =>
            deltasBetween(parent, one),
          ),
        }));
    },

    /** As the real one, it can show only lines that the related files hold. */
    async showable(_path, content, related) {
      if (content.entry !== undefined) return content.entry;
      const known = related.flatMap((entry) => textOf(entry)?.split(/(?<=\n)/) ?? []);
      const texts = new Map(known.map((text) => [digestsOf(text)[0], text]));
      const wanted = (await content.lines()).map((line) => texts.get(line));
      return wanted.includes(undefined) ? undefined : blob(wanted.join(""), content.mode);
    },
  };
}

/** The target moves from `start` to `head`. `lookups` replaces some answers, and other fields are facts. */
export function move(start, head, { lookups, ...facts } = {}) {
  const arrived = recordsSince(start, head);
  const all = {
    start: start?.id,
    head: head.id,
    deltas: deltasBetween(start, head),
    root: ROOT,
    policy: policy(),
    trustAfter: undefined,
    past: false,
    records: arrived.filter((one) => !one.policy),
    policyRecords: arrived.filter((one) => one.policy),
    open: [],
    strangers: [],
    ...facts,
  };
  return findCoverage(all, { ...lookupsAt(head, start), ...lookups });
}

/** One commit arrives on the target. */
export const land = (target, files, records = [], facts = {}) =>
  move(target, commit(target, files, ...records), facts);

export const audit = (start, head, facts = {}) => move(start, head, { past: true, ...facts });

/** The paths that a coverage leaves uncovered. */
export const refused = async (coverage) => (await coverage).uncovered.map(({ path }) => path);

/** For each of them, the texts that a repair would be signed from and to. */
export async function toSign(coverage) {
  const { uncovered } = await coverage;
  return Object.fromEntries(uncovered.map((one) => [one.path, [textOf(one.old), textOf(one.new)]]));
}

export const flawsIn = async (coverage) => (await coverage).manifests.map(({ flaw }) => flaw?.code);
