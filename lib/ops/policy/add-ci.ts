import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../errors.ts";
import { unstagedAmong } from "../../git/work-tree.ts";
import { requireCheckedOut } from "../../store/clone/sparse.ts";
import {
  CI_FOLDER,
  type Forge,
  GITLAB_CONFIG,
  includeGitlabJob,
  jobFiles,
  setupScript,
  VERIFY_SCRIPT,
} from "../../store/install/ci-jobs.ts";
import { pinVerifier, TARBALL } from "../../store/install/pin-verifier.ts";
import { isRefusal, type Refusal } from "../../workflow/finding.ts";
import { isPolicyPath } from "../../workflow/policy.ts";
import type { Person } from "../sign/person.ts";
import { reading, type Session } from "../transaction/session.ts";
import { approvePolicy, type PolicyApproved } from "./approve-policy.ts";
import type { PolicyEdits } from "./policy-draft.ts";
import { editSettings } from "./policy-edits.ts";

export interface CiRequest {
  forge: Forge;
  /** Where the verifier comes from, instead of a copy of this one. */
  source?: string;
  /** Commands that install what the checks need. */
  setup: string[];
  /** Write the job files again, losing any edits. */
  force?: boolean;
  key?: string;
}

const SETUP_BY_LOCK_FILE = {
  "package-lock.json": ["npm ci"],
  "pnpm-lock.yaml": ["corepack enable", "pnpm install --frozen-lockfile"],
  "yarn.lock": ["corepack enable", "yarn install --frozen-lockfile"],
};

/** Signs the jobs and their verifier into the policy. Running it again moves the pin, and keeps edited jobs. */
export async function addCi(
  cwd: string,
  request: CiRequest,
  person: Person,
): Promise<(PolicyApproved & { jobs: string[] }) | Refusal> {
  const jobs = await reading(cwd, async (session) => {
    if (request.forge === "gitlab") await requireCheckedOut(session.repo, [GITLAB_CONFIG]);
    const joins =
      request.forge === "gitlab" && !isPolicyPath(session.trust.current.settings, GITLAB_CONFIG);
    if (joins && (await unstagedAmong(session.repo, [GITLAB_CONFIG])).length > 0) {
      throw new UsageError(
        `${GITLAB_CONFIG} has edits that git lacks, and they would be committed. Stage or stash them first.`,
      );
    }
    return Object.keys(jobsFor(session, request.forge));
  });
  person.tell?.("Pinning the verifier and its dependencies with npm.");
  const verifier = await pinVerifier(request.source);
  const edits = (session: Session) => ciEdits(session, request, verifier);
  const message = `verify on ${request.forge}`;
  const approved = await approvePolicy(
    cwd,
    { message, key: request.key, alone: true, edits },
    person,
  );
  return isRefusal(approved) ? approved : { ...approved, jobs };
}

function gitlabConfig({ repo }: Session): string {
  const file = join(repo.top, GITLAB_CONFIG);
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}

function jobsFor(session: Session, forge: Forge): Record<string, string> {
  return jobFiles(forge, session.trust.current.settings.target, gitlabConfig(session));
}

async function ciEdits(
  session: Session,
  request: CiRequest,
  verifier: Record<string, Buffer>,
): Promise<PolicyEdits> {
  const { settings, files } = session.trust.current;
  const inFolder = (name: string) => `${CI_FOLDER}/${name}`;
  const jobs = jobsFor(session, request.forge);
  const edits: PolicyEdits = {
    [inFolder(TARBALL)]: null,
    ...Object.fromEntries(
      Object.entries(verifier).map(([name, content]) => [inFolder(name), content]),
    ),
    [inFolder("verify.sh")]: VERIFY_SCRIPT,
    ...Object.fromEntries(Object.entries(jobs).filter(([path]) => request.force || !files[path])),
    ...(request.forge === "gitlab" && { [GITLAB_CONFIG]: includeGitlabJob(gitlabConfig(session)) }),
  };
  if (request.setup.length > 0 || !files[inFolder("setup.sh")]) {
    const proposed = Object.entries(SETUP_BY_LOCK_FILE).find(([file]) =>
      existsSync(join(session.repo.top, file)),
    );
    // The policy's own setup installs in the clean checkout. It only needs its package manager.
    const hasSetup = session.trust.current.settings.setup.length > 0;
    const install = (proposed?.[1] ?? []).slice(0, hasSetup ? -1 : undefined);
    edits[inFolder("setup.sh")] = setupScript(request.setup.length > 0 ? request.setup : install);
  }

  const outside = Object.keys(edits).filter((path) => !isPolicyPath(settings, path));
  if (outside.length === 0) return edits;
  const protect = await editSettings(session, (document) =>
    document.set("protected", [...settings.protected, ...outside]),
  );
  return { ...edits, ...protect };
}
