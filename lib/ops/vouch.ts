import { stagedTree } from "../git/snapshots.ts";
import { diffTrees, editTree, fileAt } from "../git/trees.ts";
import { isAboutCode, settleVerdicts } from "../judge/commit.ts";
import { SIGN_POLICY } from "../judge/repairs.ts";
import { readVerdicts } from "../store/commit-facts.ts";
import type { Reader } from "../store/reader.ts";
import { readCoverage, spanFromRoot, spanHistory } from "../store/span.ts";
import { unlandedSpan } from "../store/target.ts";
import { type Grant, sameGrant } from "../workflow/approval.ts";
import { isChange } from "../workflow/change.ts";
import { digestOf } from "../workflow/digest.ts";
import { impossible, isRefusal, type Refusal } from "../workflow/finding.ts";
import { baselineOf } from "../workflow/journal.ts";
import { type Delta, type Entry, pathsOf } from "../workflow/manifest.ts";
import { ARCHIVE, archiveFolder, isUnder, KIT } from "../workflow/paths.ts";
import { isPolicyPath } from "../workflow/policy.ts";
import { ownFiles, presentScope } from "../workflow/scope.ts";
import { describeManifest, listed } from "./describe-gate.ts";
import { Draft } from "./draft.ts";
import { trustNotices } from "./notices.ts";
import type { Person } from "./person.ts";
import { exclusively, openForWriting, type Session, withReader } from "./session.ts";
import { changedMeanwhile, type Signable, signAndLand } from "./sign-statement.ts";
import { readySigner } from "./signer.ts";
import { newId } from "./start.ts";

export interface Vouched {
  id: string;
  commit: string;
  paths: string[];
}

interface Vouch extends Signable {
  session: Session;
  grant: Grant;
  /** Those who have signed it already, where the policy needs several. */
  people: string[];
}

const refused = "cannot vouch";

export function vouch(
  cwd: string,
  request: { message: string; key?: string },
  person: Person,
): Promise<Vouched | Refusal> {
  return withReader(cwd, "fresh", async (reader) => {
    const id = newId("vouch");
    const rebuild = () => prepare(reader, id, request.message);
    const shown = await exclusively(reader.repo, rebuild);
    if (isRefusal(shown)) return shown;
    const { session, grant } = shown;
    const policy = session.trust.current;
    const signer = await readySigner(reader.repo, policy, ["vouch"], person, request.key);
    if (Array.isArray(signer)) return { refused, findings: signer };
    if (signer.person && shown.people.includes(signer.person)) {
      return impossible(refused, `${signer.person} has vouched for this already, and it needs another signer.`, {
        actor: "human",
        command: person.command,
      });
    }

    const manifest = [...new Map(grant.manifest?.toReversed().map((delta) => [delta.path, delta])).values()].reverse();
    const sections = [
      ...listed("Why", [grant.message ?? ""]),
      ...listed(
        "Faults in earlier commits that you accept",
        grant.excuses?.map(({ commit, path, rule }) => `${commit.slice(0, 8)} ${path} [${rule}]`),
        "warning",
      ),
      ...(await describeManifest(reader.repo, manifest)),
    ];
    const gate = { gate: "vouch", question: "Vouch for this code?", rank: 0, sections };
    if ((await person.decide({ title: "Vouch", gates: [gate], notices: trustNotices(session.trust) })).length === 0) {
      return impossible("nothing was vouched for", "You declined.", { actor: "human", command: person.command });
    }

    const accepted = (await reader.objects.commitId("HEAD")) === session.head ? shown : await rebuild();
    if (isRefusal(accepted) || !sameGrant(accepted.grant, grant)) return changedMeanwhile(refused, person);
    const signed = await signAndLand({ refused, key: signer.key, person, policy, accepted, rebuild });
    return isRefusal(signed)
      ? signed
      : { id: accepted.statement.change, commit: signed.commit, paths: pathsOf(manifest) };
  });
}

async function prepare(reader: Reader, newVouch: string, message: string): Promise<Vouch | Refusal> {
  const session = await openForWriting(reader);
  const { repo, head, trust } = session;
  const staged = await diffTrees(reader.objects, head, await stagedTree(repo));
  const isPolicy = ({ path }: Delta) => isPolicyPath(trust.current.settings, path);
  const edits = staged
    .filter((delta) => !isUnder(delta.path, KIT) && !isPolicy(delta))
    .map(({ path, new: entry }): [string, Entry] => [path, entry]);
  const { id = newVouch, people = [], ...found } = await unsignedWork(session, edits);
  const grant = found.grant ?? {
    gate: "vouch",
    digest: digestOf([found.manifest, found.excuses]),
    message,
    supersedes: found.supersedes,
    excuses: found.excuses,
    manifest: found.manifest,
  };
  if (!grant.manifest?.length && !grant.excuses) {
    return staged.some(isPolicy) || found.policyFaults
      ? impossible(refused, "A vouch never covers policy, and nothing else is uncovered.", SIGN_POLICY)
      : impossible(refused, "Nothing is staged, and every commit is covered or belongs to an open change.", {
          actor: "human",
          repair: "Stage your edits with git add first",
        });
  }

  const draft = new Draft(reader, head);
  return {
    session,
    grant,
    people,
    draft,
    folder: archiveFolder(id),
    title: "vouch",
    statement: { repository: trust.root, change: id, policy: trust.current.id, gates: [grant] },
    async finish() {
      await draft.putFromIndex(edits);
      // git revert also stages the removal of a change's archive, which must stay.
      draft.discardEdits(pathsOf(staged.filter((delta) => isUnder(delta.path, ARCHIVE) && !delta.new)));
      return `vouch: ${message
        .replace(/[\p{Cc}\p{Cf}\s]+/gu, " ")
        .trim()
        .slice(0, 200)}`;
    },
  };
}

interface Unsigned {
  manifest?: Delta[];
  supersedes?: string[];
  excuses?: Grant["excuses"];
  policyFaults?: boolean;
  /** An earlier vouch that waits for more signers. */
  id?: string;
  grant?: Grant;
  people?: string[];
}

/** Looks from the target, as a server will, and from the root, as a full verify will. One signature must satisfy both. */
async function unsignedWork(session: Session, edits: [string, Entry][]): Promise<Unsigned> {
  const { repo, reader, head, trust, view } = session;
  const tree = edits.length > 0 ? await editTree(reader.objects, head, edits) : undefined;
  const near = await unlandedSpan(reader, head, trust);
  const whole = repo.shallowCommits().size > 0 ? near : await spanFromRoot(reader, trust, head);
  const history = await spanHistory(reader, whole);
  const fromRoot = await readCoverage(reader, whole, { history, tree });
  const fromTarget = near.start === whole.start ? fromRoot : await readCoverage(reader, near, { tree });
  const waiting = fromTarget.manifests.findLast(({ name, awaitsSigners }) => name === undefined && awaitsSigners);
  if (waiting && edits.length === 0) {
    const present = await Promise.all(
      (waiting.grant.manifest ?? []).map(
        async (delta) => delta.new === (await fileAt(reader.objects, head, delta.path)),
      ),
    );
    if (present.every(Boolean)) return waiting;
  }

  // An open change's code is for its result to sign, unless it is staged now or had landed already.
  const open = (await reader.openRecords(view, trust)).filter(isChange);
  const scopes = open.map((change) => (baselineOf(change.state) ? presentScope(change, trust) : ownFiles(change)));
  const stagedPaths = new Set(edits.map(([path]) => path));
  const unlanded = new Set(pathsOf(fromTarget.uncovered));
  const isOurs = ({ path }: Delta) =>
    stagedPaths.has(path) || !unlanded.has(path) || !scopes.some((scope) => scope(path));
  const [published, local] = [fromRoot.uncovered.filter(isOurs), fromTarget.uncovered.filter(isOurs)];
  const asLanded = await Promise.all(
    published.map(async (delta) => ({ ...delta, old: await fileAt(reader.objects, near.start, delta.path) })),
  );
  const alternatives = fromRoot === fromTarget ? local : [...published, ...local, ...asLanded];
  const manifest = [...new Map(alternatives.map((delta) => [`${delta.path}\0${delta.old}`, delta])).values()].sort(
    (a, b) => (a.path < b.path ? -1 : a.path > b.path ? 1 : 0),
  );

  const signed = new Set(pathsOf(manifest));
  const conflicts = [fromRoot, fromTarget].flatMap((coverage) => Object.entries(coverage.conflicts));
  const supersedes = [...new Set(conflicts.flatMap(([path, ids]) => (signed.has(path) ? ids : [])))];
  const findings = settleVerdicts(await readVerdicts(reader, history));
  const excuses = findings
    .filter(({ rule }) => rule !== "policy-approved")
    .flatMap((finding) =>
      (finding.paths ?? [finding.path ?? ""]).flatMap((path) =>
        isAboutCode(finding) && signed.has(path) ? [] : [{ rule: finding.rule, path, commit: finding.commit ?? head }],
      ),
    );
  return {
    manifest,
    supersedes: supersedes.length > 0 ? supersedes : undefined,
    excuses: excuses.length > 0 ? excuses : undefined,
    policyFaults: findings.some(({ rule }) => rule === "policy-approved"),
  };
}
