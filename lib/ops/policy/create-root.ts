import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Undecided } from "../../errors.ts";
import { proposeFor } from "../../evidence/propose.ts";
import { readConfig } from "../../git/config.ts";
import { BRANCHES, commitAtRef, referentOf } from "../../git/refs.ts";
import type { Repository } from "../../git/repository.ts";
import { emailOf } from "../../git/write.ts";
import { withInstallLock } from "../../store/clone/lock.ts";
import { requireCheckedOut } from "../../store/clone/sparse.ts";
import { targetTips } from "../../store/history/target.ts";
import { CLONE_HOOKS } from "../../store/install/hook-scripts.ts";
import { installHooks } from "../../store/install/hooks.ts";
import { initialPolicy, kitFiles } from "../../store/install/kit.ts";
import { readPolicyFiles } from "../../store/read/policy.ts";
import type { Reader } from "../../store/read/reader.ts";
import type { PolicyGrant } from "../../workflow/approval.ts";
import { checkDetails, describeCheck } from "../../workflow/artifacts.ts";
import { skill } from "../../workflow/command-line.ts";
import { digestOf, digestOfBytes } from "../../workflow/digest.ts";
import { impossible, isRefusal, type Refusal } from "../../workflow/finding.ts";
import { differences, type Entry, plainFile } from "../../workflow/manifest.ts";
import {
  archiveFolder,
  isUnder,
  KIT,
  OPENPGP_KEYS,
  POLICY_FILE,
  SIGNERS_FILE,
} from "../../workflow/paths.ts";
import type { Policy } from "../../workflow/policy.ts";
import { newId } from "../change/start.ts";
import { type ClonePrepared, prepareClone } from "../clone/prepare-clone.ts";
import { describePolicyFiles } from "../sign/describe-code.ts";
import { obtainKey, signerEntry } from "../sign/own-key.ts";
import { createPasskey } from "../sign/own-passkey.ts";
import type { Person } from "../sign/person.ts";
import { listed } from "../sign/person.ts";
import { obtainApproval } from "../sign/sequence.ts";
import type { Signable } from "../sign/sign-statement.ts";
import { unreachable } from "../sign/signer.ts";
import { Draft } from "../transaction/draft.ts";
import { identityOf } from "../transaction/session.ts";
import { draftPolicy, type PolicyEdits } from "./policy-draft.ts";
import { proposeLayers } from "./propose-layers.ts";

export interface InitRequest {
  key?: string;
  /** Make a passkey for the root or, in a clone, use the one that the policy lists. */
  passkey?: boolean;
  allowUnattendedKey?: boolean;
  checks: string[];
  /** The root to pin in a clone, when it was learnt from someone trusted. */
  root?: string;
  newRoot?: boolean;
  /** More policy files to sign with the root, such as agents' settings. It may replace the policy's text. */
  moreFiles?(top: string, policyText: string): Promise<PolicyEdits>;
}

export interface Initialised extends ClonePrepared {
  /** False in a repository that already had its policy. */
  created: boolean;
}

export const refused = "cannot set up git-skill";

/** Makes the policy, signs it as a root of trust, and prepares this clone. */
export async function createRoot(
  reader: Reader,
  request: InitRequest,
  person: Person,
  replaces?: string,
): Promise<Initialised | Refusal> {
  const { repo } = reader;
  await requireCheckedOut(repo, [KIT]);
  const onDisk = (path: string) => existsSync(join(repo.top, path));
  const leftover = [POLICY_FILE, SIGNERS_FILE, OPENPGP_KEYS].find(onDisk);
  if (leftover && !request.newRoot)
    return impossible(refused, `${leftover} exists, but no signed root covers it.`, {
      actor: "human",
      repair: "Move it away, then run",
      command: person.command,
    });
  if (!person.canDecide) return { refused, findings: [unreachable(repo, person)] };

  const email = emailOf(await identityOf(reader));
  const keepsPolicy = onDisk(POLICY_FILE);
  const own = request.passkey
    ? await createPasskey(repo, email, person)
    : await obtainKey(repo, request.key, request.allowUnattendedKey ?? false, person);
  if (Array.isArray(own)) return { refused, findings: own };

  const target = await defaultBranch(repo);
  const proposed = await proposeFor(repo.top, request.checks);
  const signer = signerEntry(email, own.publicKey);
  const oldKeys = Object.keys(
    await readPolicyFiles(reader, await reader.objects.commitId("HEAD"), []),
  ).filter((path) => isUnder(path, OPENPGP_KEYS));
  const kit = kitFiles();
  const edits: PolicyEdits = {
    ...Object.fromEntries(Object.entries(kit).filter(([path]) => !onDisk(path))),
    ...Object.fromEntries(oldKeys.map((path) => [path, null])),
    [POLICY_FILE]: keepsPolicy
      ? await keptPolicy(repo, request)
      : initialPolicy(target, proposed, request.allowUnattendedKey ?? false) +
        proposeLayers(repo.top),
    [SIGNERS_FILE]: "",
    [signer.path]: signer.text,
  };
  Object.assign(edits, await request.moreFiles?.(repo.top, String(edits[POLICY_FILE])));
  const [id, nonce] = [newId("policy"), digestOfBytes(randomBytes(32))];
  const rebuild = () => prepare(reader, { id, nonce, edits, replaces });
  const accepted = await rebuild();
  if (isRefusal(accepted)) return accepted;

  const { settings, files } = accepted.policy;
  // The agent can choose the policy that this clone has, so a new root is compared with none.
  const isTheKits = ([path, entry]: [string, Entry]) =>
    Object.hasOwn(kit, path) && entry === plainFile(repo.objects.idOf("blob", kit[path] as Buffer));
  const ownFiles = Object.fromEntries(Object.entries(files).filter((file) => !isTheKits(file)));
  const describe = async () => [
    ...listed("Target branch", [settings.target]),
    ...listed(
      "Checks that every change must pass",
      settings.checks.map((check) => describeCheck(checkDetails(check))),
    ),
    ...listed("Setup, which installs what they need", settings.setup),
    ...listed("Tests", proposed.tests.length > 0 ? settings.tests : []),
    ...listed(
      "No checks",
      settings.checks.length > 0
        ? []
        : ["None were found. Name one with --check, or each change must bring its own."],
      "warning",
    ),
    ...listed("Signer", [`${email}, with ${own.key.id}`]),
    ...listed(
      "Also signed as policy",
      replaces
        ? []
        : Object.keys(files).filter((path) => !isUnder(path, KIT) || !Object.hasOwn(edits, path)),
    ),
    ...(replaces ? await describePolicyFiles(repo, differences({}, ownFiles), "Policy") : []),
    ...listed(
      "New root",
      replaces
        ? [`It replaces ${replaces} and every earlier signer. The code is accepted as it stands.`]
        : [],
      "warning",
    ),
    ...listed(
      "Unattended key",
      settings.allow_unattended_key ? ["An agent will be able to approve its own work."] : [],
      "warning",
    ),
  ];
  const question = "Commit .skill/ with this policy, and install the git hooks?";
  const approved = await obtainApproval(repo, person, {
    refused,
    declined: impossible("git-skill was not set up", "You declined.", {
      actor: "human",
      repair: "For the options",
      command: skill("help", "init"),
    }),
    title: "Set up git-skill",
    notices: [],
    policy: accepted.policy,
    gates: [{ grant: accepted.grant, question, rank: 0, describe }],
    key: own.key,
    prepare: rebuild,
    prepared: accepted,
  });
  if (isRefusal(approved)) return approved;

  const { trust } = await approved.signed.draft.view();
  if (!trust) throw new Undecided("The new root does not verify.");
  return { created: true, ...(await prepareClone(repo, trust, own.key)) };
}

/** A new root has one signer, so rules that name people or need several cannot stay. */
async function keptPolicy(repo: Repository, request: InitRequest): Promise<string> {
  const document = (await import("yaml")).parseDocument(
    readFileSync(join(repo.top, POLICY_FILE), "utf8"),
  );
  for (const key of ["gates", "require_touch", "require_pin", "allow_unattended_key"])
    document.delete(key);
  if (request.allowUnattendedKey) document.set("allow_unattended_key", true);
  if (request.checks.length > 0) document.set("checks", request.checks);
  return document.toString();
}

async function prepare(
  reader: Reader,
  root: { id: string; nonce: string; edits: PolicyEdits; replaces?: string },
): Promise<(Signable & { policy: Policy; grant: PolicyGrant }) | Refusal> {
  const { repo } = reader;
  const head = await reader.objects.commitId("HEAD");
  const { policy, problems, putInto } = await draftPolicy(reader, head, root.id, root.edits);
  if (problems.length > 0) return { refused, findings: problems };
  // A squash of this branch would lose its own commits, so its fork point is named as well.
  const tips = await targetTips(repo, policy.settings.target);
  const fork = head && tips.length > 0 ? await repo.mergeBase(head, ...tips) : undefined;
  const baseline = [...new Set([head, fork])].filter((commit) => commit !== undefined);
  const grant: PolicyGrant = {
    gate: "policy",
    digest: digestOf([baseline, policy.files]),
    previous: [],
    replaces: root.replaces,
    baseline,
    files: policy.files,
  };

  const draft = new Draft(reader, head);
  // No verifier takes a new root, and whoever has lost their keys cannot upgrade first.
  draft.heedsVerifier = false;
  const signable: Signable = {
    draft,
    folder: archiveFolder(root.id),
    title: "sign the root of trust",
    statement: { repository: root.nonce, change: root.id, policy: root.id, gates: [grant] },
    async finish(receipt) {
      draft.reader = reader.withPin(receipt);
      await putInto(draft);
      // The hooks come first, so that after a kill they can stop the next commit from undoing this one.
      await withInstallLock(repo, () => installHooks(repo, CLONE_HOOKS));
      return "set up git-skill";
    },
  };
  return { ...signable, policy, grant };
}

export async function defaultBranch(repo: Repository): Promise<string> {
  const remote = await referentOf(repo, "refs/remotes/origin/HEAD");
  if (remote) return remote.slice("refs/remotes/origin/".length);
  const current = await repo.branch();
  const configured = await readConfig(repo.top, "init.defaultBranch");
  const usual = [configured ?? "main", "main", "master", "trunk"];
  if (current && usual.includes(current)) return current;
  for (const name of usual) if (await commitAtRef(repo, BRANCHES + name)) return name;
  return current ?? "main";
}
