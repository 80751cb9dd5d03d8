import { readFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../errors.ts";
import { isFile } from "../../git/work-tree.ts";
import { CI_FOLDER } from "../../store/install/ci-jobs.ts";
import { shippedPath } from "../../store/install/kit.ts";
import { PIN_FILES, pinVerifier, TARBALL } from "../../store/install/pin-verifier.ts";
import { skill } from "../../workflow/command-line.ts";
import type { Finding, NextStep, Refusal } from "../../workflow/finding.ts";
import { impossible, isRefusal } from "../../workflow/finding.ts";
import { POLICY_FILE } from "../../workflow/paths.ts";
import type { Person } from "../sign/person.ts";
import { oldVerifierFindings } from "../transaction/old-verifier.ts";
import { reading, type Session } from "../transaction/session.ts";
import { replaceJob, verifierEdits } from "./add-ci.ts";
import { approvePolicy } from "./approve-policy.ts";
import { type FileStep, type KitMerge, planKitMerge, type Resolutions } from "./kit-merge.ts";
import type { PolicyEdits } from "./policy-draft.ts";
import { withProposals } from "./propose-settings.ts";
import { type JobsUpgrade, pinOnDisk, upgradeJobs } from "./upgrade-ci.ts";

export interface UpgradeRequest extends Resolutions {
  dryRun: boolean;
  /** Propose settings, even if the kit is current. */
  propose: boolean;
  /** Where CI's verifier comes from, instead of a copy of this one. */
  source?: string;
  key?: string;
  /** The edits that bring the agents' files into line with a kit that has these. */
  agentEdits(top: string, kit: PolicyEdits): Promise<PolicyEdits>;
}

export interface Upgraded {
  from: string | null;
  to: string;
  /** The release that CI was pinned to, if the pin moves. */
  verifier_from: string | null;
  files: FileStep[];
  /** The signed commit. Null on a dry run, and when the kit was current. */
  commit: string | null;
  /** False while the edit waits for more signers, and on a dry run that found something to do. */
  in_force: boolean;
  /** Whose signatures it still needs, in words. */
  missing?: string;
  /** What is left to do, in order. */
  steps: NextStep[];
}

interface Plan {
  merge: KitMerge;
  /** The pin that moves, and the jobs that follow it. */
  ci: (JobsUpgrade & { from: string }) | undefined;
  /** The old verifier judges this upgrade, so the proposals that it cannot read must wait. */
  isForOldVerifier: boolean;
  hasProposals: boolean;
  /** All but the pin, which takes npm to make. */
  edits: PolicyEdits;
  files: FileStep[];
}

const PINNED_COPY = `${CI_FOLDER}/${TARBALL}`;
const refused = "cannot upgrade";

/** Brings in this package's kit, agents' files and CI verifier as one policy edit. Nothing is written unless it is signed. */
export async function upgrade(
  cwd: string,
  request: UpgradeRequest,
  person: Person,
): Promise<Upgraded | Refusal> {
  const plan = await reading(cwd, (session) => planUpgrade(session, request));
  const { merge, ci, files } = plan;
  const { from, to } = merge;
  requireUsable(request, plan);
  if (from && isNewer(from, to)) {
    return impossible(refused, `The kit here is ${from}, and this git-skill is only ${to}.`, {
      actor: "human",
      repair: "Install a newer git-skill",
    });
  }

  const planned = { from, to, verifier_from: ci?.from ?? null, files };
  if (request.dryRun || files.length === 0)
    return { ...planned, commit: null, in_force: files.length === 0, steps: [] };
  const findings = conflicts(merge, person);
  if (findings.length > 0) return { refused, findings, note: "Nothing was changed." };

  if (ci) person.tell?.("Pinning CI's verifier and its dependencies with npm.");
  if (files.some(({ path, action }) => path === PINNED_COPY && action === "added"))
    person.tell?.(
      "The old pin came from --package. Give that option here too, or a copy is committed.",
    );
  const pin = ci ? verifierEdits(await pinVerifier(request.source)) : {};
  const signed = await approvePolicy(
    cwd,
    {
      message:
        merge.steps.length > 0 || ci ? `Upgrade the kit to ${to}` : "add the proposed settings",
      key: request.key,
      upgrades: true,
      // Planned again at each reading, so that a file edited in the meantime is never overwritten.
      edits: async (session) => ({ ...(await planUpgrade(session, request)).edits, ...pin }),
    },
    person,
  );
  if (isRefusal(signed)) return signed;
  const { commit, in_force, missing } = signed;
  return { ...planned, commit, in_force, missing, steps: stepsAfter(plan) };
}

async function planUpgrade(session: Session, request: UpgradeRequest): Promise<Plan> {
  const { repo, reader, head, trust } = session;
  const merge = await planKitMerge(session, request);
  const pinned = pinOnDisk(session);
  const movesPin = pinned !== null && isNewer(merge.to, pinned);
  const isNews = merge.steps.length > 0 || movesPin;
  const isForOldVerifier = (await oldVerifierFindings(reader, head)).length > 0;

  const wantsProposals = request.propose || (isNews && !request.keep.includes(POLICY_FILE));
  const proposed = wantsProposals
    ? await withProposals(repo.top, trust.current.settings)
    : undefined;
  const edits: PolicyEdits = { ...merge.edits };
  if (proposed && (request.propose || !isForOldVerifier)) edits[POLICY_FILE] = proposed;

  let ci: Plan["ci"];
  if (movesPin) {
    const policyText = edits[POLICY_FILE] ?? readFileSync(join(repo.top, POLICY_FILE));
    ci = { ...(await upgradeJobs(session, request, policyText.toString())), from: pinned };
    Object.assign(edits, ci.edits);
  }
  if (isNews) Object.assign(edits, await request.agentEdits(repo.top, edits));

  const beyondKit = Object.entries(edits).filter(([path]) => !(path in merge.edits));
  const files = [
    ...merge.steps,
    ...beyondKit.flatMap(([path, content]) => stepFor(join(repo.top, path), path, content)),
    ...(ci ? ciSteps(session, ci, request) : []),
  ];
  return { merge, ci, isForOldVerifier, hasProposals: proposed !== undefined, edits, files };
}

function stepFor(file: string, path: string, content: PolicyEdits[string]): FileStep[] {
  if (!isFile(file)) return content === null ? [] : [{ path, action: "added" }];
  if (content === null) return [{ path, action: "removed" }];
  return readFileSync(file).equals(Buffer.from(content)) ? [] : [{ path, action: "updated" }];
}

function ciSteps({ trust }: Session, ci: JobsUpgrade, { source }: UpgradeRequest): FileStep[] {
  const steps = [
    ...ci.outdated.map(({ path }): FileStep => ({ path, action: "kept" })),
    ...PIN_FILES.map((name): FileStep => ({ path: `${CI_FOLDER}/${name}`, action: "updated" })),
  ];
  const path = PINNED_COPY;
  const hasCopy = path in trust.current.files;
  if (source === undefined) steps.push({ path, action: hasCopy ? "updated" : "added" });
  else if (hasCopy) steps.push({ path, action: "removed" });
  return steps;
}

function requireUsable({ keep, take, source }: UpgradeRequest, { merge, ci }: Plan): void {
  const known = [...merge.known, ...(ci?.jobs ?? [])];
  const kept = keep.filter((path) => path !== POLICY_FILE);
  const unknown = [...kept, ...take].find((path) => !known.includes(path));
  if (unknown !== undefined)
    throw new UsageError(
      `${unknown} is no file of the kit, and no job to upgrade. Give its path from the top, as in .skill/SKILL.md.`,
    );
  const both = keep.find((path) => take.includes(path));
  if (both) throw new UsageError(`Give ${both} to --keep or to --take, not to both.`);
  if (source !== undefined && !ci)
    throw new UsageError("--package has no use here: CI pins no older git-skill.");
}

function stepsAfter({ ci, isForOldVerifier, hasProposals }: Plan): NextStep[] {
  const byHand = (repair: string): NextStep => ({ actor: "human", repair });
  const steps: NextStep[] = [];
  if (isForOldVerifier)
    steps.push(byHand("Land this by itself. Until then, this version writes no other record"));
  steps.push(...(ci?.settings ?? []).map(byHand));
  steps.push(...(ci?.outdated ?? []).map(({ path, forge }) => replaceJob(path, forge)));
  if (isForOldVerifier && hasProposals)
    steps.push({
      actor: "human",
      repair: "If you like, add settings that the old verifier could not read, once it has landed",
      command: skill("upgrade", "--propose"),
    });
  return steps;
}

/** A pre-release counts as its release. */
function isNewer(one: string, other: string): boolean {
  const release = (version: string) => version.replace(/[-+].*/, "");
  return release(one).localeCompare(release(other), "en", { numeric: true }) > 0;
}

function conflicts({ steps }: KitMerge, person: Person): Finding[] {
  const paths = steps.flatMap(({ path, action }) => (action === "conflict" ? [path] : []));
  return paths.map((path) => ({
    rule: "action-possible",
    path,
    message: `Your edits to ${path} do not merge with the new kit's version, ${shippedPath(path)}.`,
    next: {
      actor: "human",
      repair:
        "Bring what you want of it into your file and keep that, or write --take for --keep to drop your edits",
      command: person.command.with(...paths.flatMap((one) => ["--keep", one])),
    },
  }));
}
