import { listFiles } from "../../git/trees.ts";
import type { Receipt } from "../../trust/receipt.ts";
import {
  type Approval,
  hasRivalGrants,
  receiptFile,
  type Statement,
} from "../../workflow/approval.ts";
import type { Signed } from "../../workflow/change.ts";
import { digestOf } from "../../workflow/digest.ts";
import { journalDigests, type State } from "../../workflow/journal.ts";
import { isRegularFile, oidOf } from "../../workflow/manifest.ts";
import { ARCHIVE, archiveFolder, isUnder } from "../../workflow/paths.ts";
import { readJson } from "../parse/documents.ts";
import { LIMITS } from "../parse/limits.ts";
import { describeProblem, failed, fileFindings, type Parsed } from "../parse/parsed.ts";
import { parseEntry, type Source } from "./source.ts";

/** A change's journal and approvals: all that the landing judge needs of it. */
export function readSigned(source: Source, folder: string, tree: string): Promise<Signed> {
  const archived = isUnder(folder, ARCHIVE);
  // The commit judge reads an archived change as it arrives, and the landing judge again at the end.
  return source.memo[archived ? "forGood" : "inMemory"](`signed-${tree}-${folder}`, async () => {
    const files = await listFiles(source.objects, tree);
    const name = folder.slice(folder.lastIndexOf("/") + 1);
    const statements = Object.keys(files)
      .filter((file) => /^approvals\/[^/]+\.json$/.test(file))
      .map((file) => file.replace(/\.receipt\.json$/, ".json"));
    const [approvals, state] = await Promise.all([
      Promise.all([...new Set(statements)].map((file) => readApproval(source, file, files))),
      archived && /^(policy|vouch)-[0-9a-f]{8}$/.test(name)
        ? undefined
        : readState(source, files["state.json"]),
    ]);
    const id = archived ? name : (state?.value?.state.id ?? name);
    const misplaced =
      archived &&
      (archiveFolder(name) !== folder || (state?.value && state.value.state.id !== name));
    return {
      id,
      folder,
      files,
      approvals: misplaced
        ? approvals.map(({ file }) => ({ file, problem: "it lies in another change's folder" }))
        : approvals,
      state: state?.value?.state,
      journalDigests: state?.value?.digests ?? [],
      problems: fileFindings(`${folder}/state.json`, state?.problems),
    };
  });
}

function readState(
  source: Source,
  entry: string | undefined,
): Promise<Parsed<{ state: State; digests: string[] }>> {
  if (!entry) return Promise.resolve(failed("it is missing; only git-skill start opens a change"));
  return parseEntry(source, "state", entry, async (blob) => {
    const state = await readJson<State>(blob, "state");
    return state.problems
      ? state
      : { value: { state: state.value, digests: journalDigests(state.value) } };
  });
}

export function readRecordFile<T>(
  source: Source,
  schema: string,
  entry: string,
): Promise<Parsed<T>> {
  return parseEntry(
    source,
    schema,
    entry,
    (blob) => readJson<T>(blob, schema, LIMITS.recordBytes),
    LIMITS.recordBytes,
  );
}

/** The bytes of the commit that an approval's receipt holds. */
export async function readSignedCommit(
  source: Source,
  { files }: Signed,
  { file }: Approval,
): Promise<Buffer | undefined> {
  const entry = files[receiptFile(file)];
  const receipt = entry ? await readRecordFile<Receipt>(source, "receipt", entry) : undefined;
  return receipt?.value && Buffer.from(receipt.value.commit, "base64");
}

async function readApproval(
  source: Source,
  file: string,
  files: Record<string, string>,
): Promise<Approval> {
  const [statementEntry = null, receiptEntry = null] = [files[file], files[receiptFile(file)]];
  if (!isRegularFile(statementEntry)) return { file, problem: "its receipt has no statement" };
  const key = `approval-${oidOf(statementEntry)}-${receiptEntry ? oidOf(receiptEntry) : "none"}`;
  return {
    ...(await source.memo.get(key, () => verifyApproval(source, statementEntry, receiptEntry))),
    file,
  };
}

async function verifyApproval(
  source: Source,
  statementEntry: string,
  receiptEntry: string | null,
): Promise<Omit<Approval, "file">> {
  const [parsed, receipt] = await Promise.all([
    readRecordFile<Statement>(source, "statement", statementEntry),
    receiptEntry ? readRecordFile<Receipt>(source, "receipt", receiptEntry) : undefined,
  ]);
  const unreadable = (part: string, { problems }: Parsed<unknown>) =>
    problems?.map((problem) => describeProblem(part, problem))[0];
  if (parsed.problems) return { problem: unreadable("statement", parsed) };
  if (hasRivalGrants(parsed.value)) return { problem: "its statement names a gate twice" };
  const read = { statement: parsed.value, digest: digestOf(parsed.value) };
  if (!receipt) return { ...read, problem: "it has no receipt", awaitsReceipt: true };
  if (receipt.problems) return { ...read, problem: unreadable("receipt", receipt) };

  const [{ verifyReceipt }, { BadSignature }] = await Promise.all([
    import("../../trust/receipt.ts"),
    import("../../trust/ssh-wire.ts"),
  ]);
  try {
    const { signature, digest } = await verifyReceipt(receipt.value, read.digest);
    return { ...read, signature, receipt: digest };
  } catch (error) {
    if (error instanceof BadSignature) return { ...read, problem: error.message };
    throw error;
  }
}
