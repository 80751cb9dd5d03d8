// The text of the CI jobs. Each takes the verifier from the target's tree, never from the branch under review.
import { isMap, isScalar, isSeq, parseDocument } from "yaml";
import { UsageError } from "../../errors.ts";
import { KIT } from "../../workflow/paths.ts";

export const FORGES = ["github", "gitlab", "gitea"] as const;
export type Forge = (typeof FORGES)[number];

export const CI_FOLDER = `${KIT}/ci`;
export const GITLAB_CONFIG = ".gitlab-ci.yml";
const GITLAB_JOB = `${CI_FOLDER}/gitlab.yml`;

export const VERIFY_SCRIPT = `#!/bin/sh
# Usage: verify.sh <base> <head> <summary file> [--rerun]
# The job extracts this folder from the target, and runs the script in the checkout.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
range="$1..$2" summary=$3
shift 3

# package-lock.json fixes the verifier and all that it needs, by hash.
(cd "$here" && npm ci --ignore-scripts --no-audit --no-fund)
skill() { node "$here/node_modules/git-skill/bin/git-skill.js" "$@"; }

report=$(skill review "$range" --format markdown) || echo "The report is incomplete." >&2
status=0
# The verdict comes before any of the branch's code runs, since that code could alter the verifier.
skill verify "$range" || status=$?
setup=$(grep -v '^#' "$here/setup.sh") || true
if [ $# -gt 0 ] && [ -n "$setup" ]; then set -- "$@" --setup "set -e; $setup"; fi
if [ $status = 0 ] && [ $# -gt 0 ]; then skill verify "$range" "$@" || status=$?; fi
printf '%s\\n' "$report" >>"$summary"
exit $status
`;

export function setupScript(commands: readonly string[]): string {
  return [
    "# Installs what the checks need. It runs in their clean checkout, before the policy's own setup.",
    ...commands,
    "",
  ].join("\n");
}

function runVerifier(target: string, head: string, summary: string, rerun: boolean): string[] {
  return [
    `base=$(git rev-parse --verify refs/remotes/origin/${target})`,
    "verifier=$(mktemp -d)",
    `git archive "$base:${CI_FOLDER}" | tar -x -C "$verifier"`,
    `sh "$verifier/verify.sh" "$base" "${head}" "${summary}"${rerun ? " --rerun" : ""}`,
  ];
}

/**
 * GitHub and Gitea get two jobs. The first runs as the target has it, so a pull request cannot edit it; since it has
 * the target's rights, it runs none of the pull request's code. The second runs the checks without those rights.
 */
function actionsWorkflow(target: string, rerun: boolean): string {
  const value = (expression: string) => `\${{ github.event.pull_request.${expression} }}`;
  const name = rerun ? "git-skill-checks" : "git-skill";
  const script = [
    ...(rerun ? [] : ['git fetch --no-tags origin "refs/pull/$NUMBER/head"']),
    ...runVerifier(target, "$HEAD_COMMIT", `\${GITHUB_STEP_SUMMARY:-/dev/stdout}`, rerun),
  ];
  const purpose = rerun
    ? "# Runs the approved checks again. Add the steps that install your toolchain before the last one."
    : "# Judges the pull request by the target's policy. Never check out or run its code in this job.";
  const checkout = rerun
    ? `\n          ref: ${value("head.sha")}\n          persist-credentials: false`
    : "";
  return `${purpose}
# This file is policy. After editing it, sign it: git-skill policy approve
name: ${name}

on:
  ${rerun ? "pull_request" : "pull_request_target"}:
    types: [opened, reopened, synchronize, edited]
    branches: ["${target}"]

permissions:
  contents: read

jobs:
  ${name}:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0${checkout}
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Verify
        env:
          HEAD_COMMIT: ${value("head.sha")}${rerun ? "" : `\n          NUMBER: ${value("number")}`}
        run: |
${script.map((line) => `          ${line}\n`).join("")}`;
}

function gitlabJob(target: string, stage: string): string {
  const script = [
    `git fetch --no-tags origin +refs/heads/${target}:refs/remotes/origin/${target}`,
    ...runVerifier(target, "$CI_COMMIT_SHA", "git-skill-review.md", true),
  ];
  return `# Judges a merge request by the target's policy, and runs the approved checks again.
# This file is policy. After editing it, sign it: git-skill policy approve
git-skill:
  stage: ${JSON.stringify(stage)}
  image: node:22
  needs: []
  inherit:
    default: false
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_TARGET_BRANCH_NAME == "${target}"
  script:
    - |
${script.map((line) => `      ${line}\n`).join("")}  artifacts:
    when: always
    expose_as: git-skill review
    paths: [git-skill-review.md]
`;
}

/** The job files, by path. */
export function jobFiles(
  forge: Forge,
  target: string,
  gitlabConfig: string,
): Record<string, string> {
  if (!/^[\p{L}\p{N}_./-]+$/u.test(target))
    throw new UsageError(
      `A job cannot name the branch "${target}". Use letters, digits and _ . / - in the target's name.`,
    );
  if (forge !== "gitlab") {
    return {
      [`.${forge}/workflows/git-skill.yml`]: actionsWorkflow(target, false),
      [`.${forge}/workflows/git-skill-checks.yml`]: actionsWorkflow(target, true),
    };
  }
  const listed = parseGitlab(gitlabConfig).get("stages");
  const stages = isSeq(listed)
    ? listed.items.flatMap((item) => (isScalar(item) ? [String(item.value)] : []))
    : [];
  const stage = stages.includes("test")
    ? "test"
    : (stages.find((name) => !name.startsWith(".")) ?? "test");
  return { [GITLAB_JOB]: gitlabJob(target, stage) };
}

function parseGitlab(text: string) {
  const document = parseDocument(text, { merge: true, uniqueKeys: false });
  const problem =
    document.errors[0]?.message ??
    (document.contents && !isMap(document.contents) && "expected a map");
  if (problem) throw new UsageError(`Cannot add the job to ${GITLAB_CONFIG}: ${problem}`);
  return document;
}

/** A project's GitLab configuration, with our job included. */
export function includeGitlabJob(text: string): string {
  const document = parseGitlab(text);
  const present = document.get("include", true);
  if (JSON.stringify(present ?? "").includes(GITLAB_JOB)) return text;
  const earlier = isSeq(present) ? present.items : [present].filter(Boolean);
  document.set("include", document.createNode([...earlier, { local: `/${GITLAB_JOB}` }]));
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
