import { expect, test } from "vitest";
import { parse } from "yaml";
import { includeGitlabJob, jobFiles } from "../../lib/store/install/ci-jobs.ts";
import { pinVerifier } from "../../lib/store/install/pin-verifier.ts";

const OURS = { local: "/.skill/ci/gitlab.yml" };

test.each([
  ["", [OURS]],
  ["include: other.yml\n", ["other.yml", OURS]],
  ["include:\n  template: Scan.yml\n", [{ template: "Scan.yml" }, OURS]],
  ["include:\n  - a.yml\n  - local: b.yml\n", ["a.yml", { local: "b.yml" }, OURS]],
])("GitLab's configuration %j gains one include", (text, include) => {
  const edited = includeGitlabJob(text);
  expect(parse(edited).include).toEqual(include);
  expect(includeGitlabJob(edited)).toBe(edited);
});

test("GitLab's comments, anchors and tags are kept, and the job takes a stage that exists", () => {
  const text =
    "# Ours\nstages: [.pre, lint, ship]\n.base: &base\n  image: x\nlint:\n  <<: *base\n  script: !reference [.base, script]\n";
  expect(includeGitlabJob(text)).toContain(text);
  expect(parse(jobFiles("gitlab", "main", text)[".skill/ci/gitlab.yml"])["git-skill"].stage).toBe(
    "lint",
  );
  expect(() => includeGitlabJob("a: [")).toThrow(".gitlab-ci.yml");
});

test("a target's name cannot become code in a job", () => {
  for (const name of ["$(id)", "a;b", 'a"b'])
    expect(() => jobFiles("github", name, "")).toThrow("cannot name the branch");
});

test.each([
  "latest",
  "0.1.0",
  "git-skill@0.1.0",
  "npm:git-skill@^1.0.0",
  "git+https://example.com/x.git#main",
  "",
])("%j is no pin", (source) =>
  expect(() => pinVerifier(source)).toThrow("does not name one exact package"),
);
