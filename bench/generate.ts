import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { editTree } from "../lib/git/trees.ts";
import { formatCommit } from "../lib/git/write.ts";
import { hunksFile } from "../lib/judge/coverage/signed-manifests.ts";
import { openSession, type Session, withReader } from "../lib/ops/transaction/session.ts";
import { formatJson } from "../lib/store/parse/json.ts";
import { formatHunks } from "../lib/store/read/hunks.ts";
import { readWorkflow } from "../lib/store/read/workflow.ts";
import { statementTrailer } from "../lib/trust/receipt.ts";
import { APPROVAL_COMMITTER, receiptFile } from "../lib/workflow/approval.ts";
import type { Workflow } from "../lib/workflow/definition.ts";
import { digestOf, shortDigest } from "../lib/workflow/digest.ts";
import { type JournalEntry, journalDigests, type State } from "../lib/workflow/journal.ts";
import { type Delta, type Entry, oidOf, plainFile } from "../lib/workflow/manifest.ts";
import { archiveFolder, openFolder, SIGNERS_FILE, workflowFile } from "../lib/workflow/paths.ts";
import { gateContents } from "../lib/workflow/subjects.ts";
import { packObjects } from "./pack.ts";
import type { Shell } from "./shell.ts";
import { seededSigner } from "./signer.ts";

export interface Size {
  files: number;
  /** Each is a quick change of ten commits, one of them a signed approval. */
  changes: number;
}

const FAN_OUT = 18;
/** History must end before today: under a parent from the future, each of git's walks reads all of it. */
const SECONDS_PER_COMMIT = 900;
const sourcePath = (index: number) => `src/${[...index.toString(FAN_OUT)].reverse().join("/")}.js`;
const source = (index: number, version: number) =>
  `export const value${index} = ${version};\n`.repeat(20);

/** A repository that passes `verify`. One that an earlier run left in the same HOME is used again. */
export async function generate(
  shell: Shell,
  { files, changes }: Size,
  seed: number,
): Promise<string> {
  const top = join(shell.home, `repo-${files}-${changes}-${seed}`);
  if (!existsSync(top)) {
    const start = Math.floor(Date.now() / 1000) - (changes * 10 + 1) * SECONDS_PER_COMMIT;
    const env = { GIT_AUTHOR_DATE: `${start} +0000`, GIT_COMMITTER_DATE: `${start} +0000` };
    mkdirSync(top);
    shell.git(top, "init", "-q");
    const entries = Array.from(
      { length: files },
      (_, index) => `M 644 inline ${sourcePath(index)}\ndata <<END\n${source(index, 0)}END\n`,
    );
    const input = `commit refs/heads/main\ncommitter Bench <bench@example.com> ${start} +0000\ndata 4\nCode\n${entries.join("")}`;
    shell.run(top, ["git", "fast-import", "--quiet"], { input });
    shell.git(top, "reset", "-q", "--hard");
    shell.run(top, shell.skill("init", "--key", shell.key, "--check", "true", "--yes"), { env });
    appendFileSync(
      join(top, SIGNERS_FILE),
      `history@example.com ${seededSigner(seed).publicKey}\n`,
    );
    shell.run(top, shell.skill("policy", "approve", "--yes"), { env });

    const tip = await withReader(top, "fresh", async (reader) =>
      writeHistory(await openSession(reader), { files, changes }, seed, start),
    );
    shell.git(top, "reset", "-q", "--hard", tip);
    shell.git(top, "tag", "generated");
    shell.git(top, "repack", "-adfq");
  }
  shell.git(top, "switch", "-q", "--discard-changes", "-C", "main", "generated");
  shell.run(top, shell.skill("init"));
  return top;
}

async function writeHistory(
  { repo, reader, head, trust }: Session,
  size: Size,
  seed: number,
  start: number,
): Promise<string> {
  const { objects } = reader;
  const signer = seededSigner(seed);
  const workflowEntry = trust.current.files[workflowFile("quick")] ?? "";
  const workflow = (await readWorkflow(reader, workflowEntry)).value as Workflow;
  const { gates, basis } = gateContents({ workflow, artifacts: {}, files: {}, requests: {} });
  const digest = gates.result?.digest ?? "";
  const file = (content: string | object) =>
    plainFile(objects.add("blob", typeof content === "string" ? content : formatJson(content)));
  const random = (label: string) => shortDigest(digestOf([seed, label]), 8);

  let [tip, clock] = [head, start];
  const commit = async (edits: Record<string, Entry>, message: string, signed = false) => {
    clock += SECONDS_PER_COMMIT;
    const who = (name: string) => `${name} <history@example.com> ${clock} +0000`;
    const identity = {
      author: who("History"),
      committer: who(signed ? APPROVAL_COMMITTER : "History"),
    };
    const text = formatCommit(
      await editTree(objects, tip, Object.entries(edits)),
      tip,
      identity,
      message,
    );
    const object = signed ? signer.signCommit(text) : text;
    tip = objects.add("commit", object);
    return object;
  };

  const latest = new Map<number, string>();
  for (let number = 1; number <= size.changes; number++) {
    const [name, at] = [`change-${number}`, new Date(clock * 1000).toISOString()];
    const [id, folder] = [`${name}-${random(name)}`, openFolder(name)];
    const state: State = {
      schema_version: 1,
      id,
      name,
      workflow: "quick",
      workflow_blob: oidOf(workflowEntry),
      stage: "",
      journal: [],
    };
    const held: Record<string, Entry> = {};
    const hold = (path: string, content: object) => {
      held[path] = file(content);
      return { [`${folder}/${path}`]: held[path] };
    };
    const enter = (entry: Omit<JournalEntry, "at">) => {
      state.stage = entry.stage;
      state.journal.push({ ...entry, at });
      return hold("state.json", state);
    };
    await commit(enter({ event: "start", stage: "implementation", baseline: tip }), "Start");

    const edits = new Map<string, Delta>();
    for (let step = 0; step < 5; step++) {
      const index = Number.parseInt(random(`${name} ${step}`), 16) % size.files;
      const [path, entry] = [sourcePath(index), file(source(index, number * 5 + step))];
      edits.set(path, {
        path,
        old: edits.get(path)?.old ?? latest.get(index) ?? file(source(index, 0)),
        new: entry,
      });
      latest.set(index, entry);
      await commit({ [path]: entry }, "Work");
    }
    const manifest = [...edits.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
    const runs = [{ run: "true", exit_code: 0, duration_ms: 1, output_tail: "" }];
    const evidence = `evidence/${random(`${name} evidence`)}.json`;
    await commit(
      hold(evidence, {
        schema_version: 1,
        change: id,
        at,
        commit: tip,
        basis,
        complete: true,
        tasks: [],
        runs,
        manifest,
      }),
      "Check",
    );
    const policy = trust.current.id;
    await commit(
      enter({ event: "advance", stage: "review", policy, evidence: [evidence] }),
      "Advance",
    );

    const journal = { length: 2, digest: journalDigests(state)[2] };
    // Each edit here starts where the last one ended, so nothing reads its hunks, and only their file's size matters.
    const hunks = objects.add(
      "blob",
      formatHunks(manifest.map(({ path }) => ({ path, old: digestOf([id, path]), hunks: [] }))),
    );
    const grant = { gate: "result", digest, checks: ["true"], lines: 5, manifest, hunks };
    const statement = {
      schema_version: 2,
      repository: trust.root,
      change: id,
      policy,
      journal,
      signed_at: at,
      gates: [grant],
    };
    held[hunksFile(hunks)] = plainFile(hunks);
    const signed = await commit(
      {
        ...hold("approvals/result.json", statement),
        [`${folder}/${hunksFile(hunks)}`]: plainFile(hunks),
      },
      `Approve\n\n${statementTrailer(digestOf(statement))}`,
      true,
    );
    hold(receiptFile("approvals/result.json"), {
      schema_version: 1,
      commit: Buffer.from(signed).toString("base64"),
    });
    enter({ event: "advance", stage: "complete", policy, gates: { result: digest } });
    const archived = Object.entries(held).map(([path, entry]) => [
      `${archiveFolder(id)}/${path}`,
      entry,
    ]);
    await commit({ [folder]: null, ...Object.fromEntries(archived) }, "Complete");

    if (number % 500 === 0 || number === size.changes) {
      await repo.run(["index-pack", "--stdin"], { input: packObjects(objects) });
      objects.unwritten.clear();
    }
  }
  return tip;
}
