import { stagedTree } from "../../git/snapshots.ts";
import { diffTrees, editTree } from "../../git/trees.ts";
import { SIGN_POLICY } from "../../judge/repairs.ts";
import { unlandedSpan } from "../../store/history/target.ts";
import { type Unlanded, unlandedIn } from "../../store/history/unlanded.ts";
import type { Reader } from "../../store/read/reader.ts";
import type { SignedDelta, VouchGrant } from "../../workflow/approval.ts";
import { isVouch } from "../../workflow/approval.ts";
import { digestOf } from "../../workflow/digest.ts";
import { impossible, isRefusal, type Refusal } from "../../workflow/finding.ts";
import { type Delta, type Entry, pathsOf } from "../../workflow/manifest.ts";
import { archiveFolder, isUnder, KIT, recordFolder } from "../../workflow/paths.ts";
import { identify } from "../../workflow/people.ts";
import { isPolicyPath } from "../../workflow/policy.ts";
import { inWords } from "../../workflow/signers/describe.ts";
import { newId } from "../change/start.ts";
import { describeDestination, describeDiffs, describeSuperseded } from "../sign/describe-code.ts";
import { describeHistory } from "../sign/describe-history.ts";
import { listed, type Person, type Section } from "../sign/person.ts";
import { obtainApproval } from "../sign/sequence.ts";
import type { Signable } from "../sign/sign-statement.ts";
import { Draft } from "../transaction/draft.ts";
import { intend } from "../transaction/intent.ts";
import { trustNotices } from "../transaction/notices.ts";
import { oldVerifierFindings } from "../transaction/old-verifier.ts";
import { exclusively, openForWriting, type Session, withReader } from "../transaction/session.ts";
import { diffsOf } from "../work/signed-code.ts";
import { beyondLimits, botSigning, copiesFor } from "./bot-vouch.ts";
import { strikesUnder } from "./strike.ts";
import { archiveRepairs, freshWork, revertedRecords, unsignedWork } from "./unsigned-work.ts";
import { missingFromVouch, vouchToJoin } from "./waiting.ts";

export interface VouchRequest {
  message: string;
  key?: string;
  /** The branch that it is for. */
  branch?: string | undefined;
  /** Places in the archive whose evidence is to lose its output. */
  strike?: string[];
}

export interface Vouched {
  id: string;
  commit: string;
  paths: string[];
  /** Whose signatures it still needs, in words. */
  missing?: string;
}

interface Vouch extends Signable {
  session: Session;
  grant: VouchGrant;
  /** Those who have signed it already, where the policy needs several. */
  people: string[];
  /** The archived folders that it puts back. */
  restored: string[];
}

const refused = "cannot vouch";

export function vouch(
  cwd: string,
  request: VouchRequest,
  person: Person,
): Promise<Vouched | Refusal> {
  return withReader(cwd, "fresh", async (reader) => {
    const keepIntent = await intend(reader, request.branch);
    const id = newId("vouch");
    const rebuild = () => prepare(reader, id, request);
    const shown = await exclusively(reader.repo, rebuild);
    if (isRefusal(shown)) return shown;
    const { session, grant } = shown;

    const policy = session.trust.current;
    const describe = async () => [
      ...describeDestination(grant, policy.settings),
      ...listed("Why", [grant.message ?? ""]),
      ...listed(
        "Faults in earlier commits that you accept",
        grant.excuses?.map(({ commit, path, rule }) => `${commit.slice(0, 8)} ${path} [${rule}]`),
        "warning",
      ),
      ...listed("Records that this puts back as the target has them", shown.restored),
      ...(await describeHistory(session, grant.manifest)),

      ...describeSuperseded(grant),
      ...listed("Archived evidence that loses its checks' output", pathsOf(grant.strikes ?? [])),
      ...(grant.strikes && grant.manifest.length === 0
        ? []
        : await describeVouched(session, grant.manifest)),
    ];
    const approved = await obtainApproval(reader.repo, person, {
      refused,
      declined: impossible("nothing was vouched for", "You declined.", {
        actor: "human",
        command: person.command,
      }),
      title: "Vouch",
      notices: trustNotices(session.trust),
      policy,
      gates: [
        {
          grant,
          missing: missingFromVouch(grant, policy, shown.people),
          question: "Vouch for this code?",
          rank: 0,
          describe,
        },
      ],
      key: request.key,
      prepare: rebuild,
      prepared: shown,
    });
    if (isRefusal(approved)) return approved;
    await keepIntent();
    const { person: signer = "" } = identify(approved.signature, policy);
    const missing = missingFromVouch(grant, policy, [...shown.people, signer]);
    return {
      missing: inWords(missing),
      id: shown.statement.change,
      commit: approved.commit,
      paths: [...new Set(pathsOf([...grant.manifest, ...(grant.strikes ?? [])]))].sort(),
    };
  });
}

async function describeVouched(
  session: Session,
  manifest: readonly SignedDelta[],
): Promise<Section[]> {
  const landed = manifest.filter((delta) => delta.landed);
  const fresh = manifest.filter((delta) => !delta.landed);
  const earlier =
    landed.length > 0
      ? describeDiffs(await diffsOf(session, landed), "Code that landed unsigned")
      : [];
  if (fresh.length === 0 && landed.length > 0) return earlier;
  return [...earlier, ...describeDiffs(await diffsOf(session, fresh))];
}

async function prepare(
  reader: Reader,
  newVouch: string,
  { message, strike = [], key }: VouchRequest,
): Promise<Vouch | Refusal> {
  const session = await openForWriting(reader);
  const unreadable = await oldVerifierFindings(reader, session.head);
  if (unreadable.length > 0) return { refused, findings: unreadable };
  const { repo, head, trust } = session;
  const indexTree = await stagedTree(repo);
  const staged = await diffTrees(reader.objects, head, indexTree);
  const isPolicy = ({ path }: Delta) => isPolicyPath(trust.current.settings, path);
  const edits = staged
    .filter((delta) => !isUnder(delta.path, KIT) && !isPolicy(delta))
    .map(({ path, new: entry }): [string, Entry] => [path, entry]);
  const tree = edits.length > 0 ? await editTree(reader.objects, head, edits) : undefined;
  const unlanded = await unlandedIn(reader, await unlandedSpan(reader, head, trust), { tree });
  const bot = await botSigning(session, key);
  const workFor = (gaps: Unlanded) =>
    bot
      ? freshWork(session, gaps)
      : unsignedWork(session, gaps, new Set(edits.map(([path]) => path)));
  const { policyFaults, ...work } = await workFor(unlanded);
  const struck = await strikesUnder(session, strike);
  const strikes = struck.length > 0 ? struck : undefined;
  const waiting =
    edits.length === 0 && !strikes ? await vouchToJoin(unlanded, work, workFor) : undefined;
  const { id = newVouch, people = [] } = waiting ?? {};
  const grant: VouchGrant =
    waiting && isVouch(waiting.grant)
      ? waiting.grant
      : {
          gate: "vouch",
          digest: digestOf({ ...work, strikes, base: undefined }),
          message,
          ...work,
          strikes,
        };
  if (grant.manifest.length === 0 && !grant.excuses && !grant.strikes) {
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

  const beyond = bot && (await beyondLimits(session, bot, grant));
  if (beyond) return { refused, findings: [beyond] };

  const repairs = await archiveRepairs(session, unlanded, grant);
  const draft = new Draft(reader, head);
  return {
    session,
    grant,
    people,
    restored: [...new Set(repairs.flatMap(({ path }) => recordFolder(path) ?? []))],
    draft,
    folder: archiveFolder(id),
    title: "vouch",
    statement: { repository: trust.root, change: id, policy: trust.current.id, gates: [grant] },
    async finish() {
      await draft.putFromIndex(edits);
      if (bot) await draft.put(copiesFor(bot, grant, archiveFolder(id)));
      await draft.put([...repairs, ...struck].map(({ path, new: entry }) => [path, entry]));
      draft.discardEdits(await revertedRecords(session, indexTree, staged));
      return `vouch: ${message}`;
    },
  };
}
