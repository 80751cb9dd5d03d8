import { stagedTree } from "../../git/snapshots.ts";
import { diffTrees } from "../../git/trees.ts";
import { SIGN_POLICY } from "../../judge/repairs.ts";
import type { Reader } from "../../store/read/reader.ts";
import { type Grant, sameGrant } from "../../workflow/approval.ts";
import { digestOf } from "../../workflow/digest.ts";
import { impossible, isRefusal, type Refusal } from "../../workflow/finding.ts";
import { type Delta, type Entry, pathsOf } from "../../workflow/manifest.ts";
import { ARCHIVE, archiveFolder, isUnder, KIT } from "../../workflow/paths.ts";
import { isPolicyPath } from "../../workflow/policy.ts";
import { newId } from "../change/start.ts";
import { Draft } from "../transaction/draft.ts";
import { trustNotices } from "../transaction/notices.ts";
import { exclusively, openForWriting, type Session, withReader } from "../transaction/session.ts";
import { describeManifest } from "./describe-code.ts";
import type { Person } from "./person.ts";
import { listed } from "./person.ts";
import { changedMeanwhile, type Signable, signAndLand } from "./sign-statement.ts";
import { readySigner } from "./signer.ts";
import { unsignedWork } from "./unsigned-work.ts";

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
      return impossible(
        refused,
        `${signer.person} has vouched for this already, and it needs another signer.`,
        {
          actor: "human",
          command: person.command,
        },
      );
    }

    const manifest = [
      ...new Map(grant.manifest?.toReversed().map((delta) => [delta.path, delta])).values(),
    ].reverse();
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
    if (
      (await person.decide({ title: "Vouch", gates: [gate], notices: trustNotices(session.trust) }))
        .length === 0
    ) {
      return impossible("nothing was vouched for", "You declined.", {
        actor: "human",
        command: person.command,
      });
    }

    const accepted =
      (await reader.objects.commitId("HEAD")) === session.head ? shown : await rebuild();
    if (isRefusal(accepted) || !sameGrant(accepted.grant, grant))
      return changedMeanwhile(refused, person);
    const signed = await signAndLand({
      refused,
      key: signer.key,
      person,
      policy,
      accepted,
      rebuild,
    });
    return isRefusal(signed)
      ? signed
      : { id: accepted.statement.change, commit: signed.commit, paths: pathsOf(manifest) };
  });
}

async function prepare(
  reader: Reader,
  newVouch: string,
  message: string,
): Promise<Vouch | Refusal> {
  const session = await openForWriting(reader);
  const { repo, head, trust } = session;
  const staged = await diffTrees(reader.objects, head, await stagedTree(repo));
  const isPolicy = ({ path }: Delta) => isPolicyPath(trust.current.settings, path);
  const edits = staged
    .filter((delta) => !isUnder(delta.path, KIT) && !isPolicy(delta))
    .map(({ path, new: entry }): [string, Entry] => [path, entry]);
  const { waiting, policyFaults, ...work } = await unsignedWork(session, edits);
  const {
    id = newVouch,
    people = [],
    grant = { gate: "vouch", digest: digestOf(work), message, ...work },
  } = waiting ?? {};
  if (!grant.manifest?.length && !grant.excuses) {
    return staged.some(isPolicy) || policyFaults
      ? impossible(
          refused,
          "A vouch never covers policy, and nothing else is uncovered.",
          SIGN_POLICY,
        )
      : impossible(
          refused,
          "Nothing is staged, and every commit is covered or belongs to an open change.",
          {
            actor: "human",
            repair: "Stage your edits with git add first",
          },
        );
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
      draft.discardEdits(
        pathsOf(staged.filter((delta) => isUnder(delta.path, ARCHIVE) && !delta.new)),
      );
      return `vouch: ${message}`;
    },
  };
}
