import { describeProblem } from "../../lib/store/parse/parsed.ts";
import { readArtifact } from "../../lib/store/read/artifact.ts";
import { Memo } from "../../lib/store/read/memo.ts";
import { readSettings, readSigners } from "../../lib/store/read/policy.ts";
import { readWorkflow } from "../../lib/store/read/workflow.ts";

const ENTRY = `100644 ${"a".repeat(40)}`;
const POLICY_READERS = {
  policy: (source) => readSettings(source, ENTRY),
  workflow: (source) => readWorkflow(source, ENTRY),
  signers: (source) => readSigners(source, ".skill/allowed_signers", ENTRY),
};

/** Reads content as a file of this kind, named `dir/file`. `error` holds every problem, one a line. */
export async function read(kind, content) {
  const body = Buffer.from(content);
  const source = {
    memo: new Memo(),
    objects: { require: async () => ({ size: body.length, body }) },
  };
  if (kind in POLICY_READERS) {
    const { value, problems = [] } = await POLICY_READERS[kind](source);
    return {
      value,
      error: problems.map((problem) => describeProblem("dir/file", problem)).join("\n"),
    };
  }
  const { value, digest, problems } = await readArtifact(
    source,
    { kind, file: "file" },
    "dir",
    { file: ENTRY },
    {},
  );
  return { value, digest, error: problems.map(({ message }) => message).join("\n") };
}
