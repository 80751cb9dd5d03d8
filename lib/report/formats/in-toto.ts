import { failuresOf } from "../../ops/review/story.ts";
import { describeCheck } from "../../workflow/artifacts.ts";
import { type Evidence, passed } from "../../workflow/evidence.ts";
import { isRegularFile, oidOf } from "../../workflow/manifest.ts";

/** One `check` as an in-toto statement with the test-result predicate. It is not signed. */
export function testResultStatement(evidence: Evidence): object {
  const { commit, manifest, runs, change } = evidence;
  return {
    _type: "https://in-toto.io/Statement/v1",
    subject: [
      { name: change, digest: { gitCommit: commit } },
      // The blobs outlive the commit, which a rebase or a squash replaces.
      ...manifest.flatMap(({ path, new: entry }) =>
        isRegularFile(entry) ? [{ name: path, digest: { gitBlob: oidOf(entry) } }] : [],
      ),
    ],
    predicateType: "https://in-toto.io/attestation/test-result/v0.1",
    predicate: {
      result: passed(evidence) ? "PASSED" : "FAILED",
      configuration: runs.map(({ run, cwd }) => ({
        name: describeCheck({ run, cwd }),
        mediaType: "application/json",
        content: Buffer.from(JSON.stringify({ run, cwd })).toString("base64"),
      })),
      passedTests: runs.filter((run) => run.exit_code === 0).map(describeCheck),
      warnedTests: [],
      failedTests: failuresOf(evidence),
    },
  };
}
