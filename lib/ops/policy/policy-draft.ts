import { addableFiles } from "../../git/index-file.ts";
import { draftFromDisk } from "../../git/snapshots.ts";
import { writeObjects } from "../../git/storing/write-objects.ts";
import { editTree, fileAt } from "../../git/trees.ts";
import { leftOutAt, statOf, unstagedAmong } from "../../git/work-tree.ts";
import { fileFindings } from "../../store/parse/parsed.ts";
import { readUserSchema } from "../../store/read/artifact.ts";
import {
  isAuthorityFile,
  readPolicy,
  readPolicyFiles,
  readSettings,
} from "../../store/read/policy.ts";
import type { Reader } from "../../store/read/reader.ts";
import { readWorkflow } from "../../store/read/workflow.ts";
import { artifactsOf, RESULT } from "../../workflow/definition.ts";
import type { Finding } from "../../workflow/finding.ts";
import { lockOuts, unboundBots } from "../../workflow/lock-out.ts";
import { type Delta, differences, type Entry, plainFile } from "../../workflow/manifest.ts";
import {
  ARCHIVE,
  archiveFolder,
  CHANGES,
  isUnder,
  KIT,
  POLICY_FILE,
} from "../../workflow/paths.ts";
import { isRetired, type Policy } from "../../workflow/policy.ts";
import type { Draft } from "../transaction/draft.ts";

/** New text for policy files, by path; null deletes one. */
export type PolicyEdits = Record<string, string | Buffer | null>;

/** The policy as it is on disk, with some edits on top. */
export interface PolicyDraft {
  policy: Policy;
  problems: Finding[];
  /** Puts its files, and the record's copy of who may approve, into a draft. */
  putInto(draft: Draft): Promise<void>;
}

export async function draftPolicy(
  reader: Reader,
  head: string | undefined,
  id: string,
  edits: PolicyEdits,
  before?: Policy,
): Promise<PolicyDraft> {
  const { repo, objects } = reader;
  const edited = Object.entries(edits).map(([path, text]): [string, Entry] => [
    path,
    text === null ? null : plainFile(objects.add("blob", text)),
  ]);
  const snapshot = async (protectedPaths: string[]) => {
    const listed = await addableFiles(repo, [KIT, ...protectedPaths], [CHANGES, ARCHIVE]);
    const committed = Object.keys(await readPolicyFiles(reader, head, protectedPaths));
    const paths = [...new Set([...listed, ...committed])];
    const stats = new Map(paths.map((path) => [path, statOf(`${repo.top}/${path}`)]));
    const files = paths.filter((path) => !stats.get(path)?.isDirectory());
    const absent = files.filter((path) => !stats.get(path));
    // Settings outside the kit may hold secrets. A command that has its own edits to sign leaves them alone.
    const settings = edited.length > 0 ? files.filter((path) => !isUnder(path, KIT)) : [];
    const [leftOut, unstaged] = await Promise.all([
      leftOutAt(repo, absent),
      unstagedAmong(repo, settings),
    ]);
    const taken = files.filter((path) => !leftOut.includes(path) && !unstaged.includes(path));
    const onDisk = await draftFromDisk(repo, head, taken);
    return { onDisk, tree: await editTree(objects, onDisk, edited) };
  };

  // The edited policy says which other files are policy too.
  const known = before?.settings.protected ?? [];
  let { onDisk, tree } = await snapshot(known);
  const settingsEntry = await fileAt(objects, tree, POLICY_FILE);
  const wanted = settingsEntry
    ? ((await readSettings(reader, settingsEntry)).value?.protected ?? known)
    : [];
  const both = [...new Set([...known, ...wanted])];
  if (both.length > known.length) ({ onDisk, tree } = await snapshot(both));

  const { policy, problems } = await readPolicy(
    reader,
    id,
    await readPolicyFiles(reader, tree, wanted),
  );
  if (problems.length === 0 && !isRetired(policy))
    problems.push(
      ...(await workflowProblems(reader, policy)),
      ...(await unknownGates(reader, policy)),
      ...lockOuts(policy, Date.now() / 1000),
      ...unboundBots(policy, before),
    );
  await writeObjects(repo);
  return {
    policy,
    problems,
    async putInto(draft) {
      const [committed, present, final] = await Promise.all(
        [head, onDisk, tree].map((root) => readPolicyFiles(reader, root, both)),
      );
      // A file that stops being protected keeps its committed content: from here on it is code.
      const isPolicy = (path: string) =>
        isUnder(path, KIT) || wanted.some((other) => isUnder(path, other));
      const entries = (deltas: Delta[]) =>
        deltas
          .filter(({ path }) => isPolicy(path))
          .map(({ path, new: entry }): [string, Entry] => [path, entry]);
      await draft.putFromDisk(entries(differences(committed ?? {}, present ?? {})));
      await draft.put(entries(differences(present ?? {}, final ?? {})));
      draft.discardEdits(Object.keys(edits).filter(isPolicy));
      const copies = Object.entries(policy.files).filter(([path]) => isAuthorityFile(path));
      await draft.put(
        copies.map(([path, entry]) => [archiveFolder(id) + path.slice(KIT.length), entry]),
      );
    },
  };
}

async function workflowProblems(reader: Reader, { files }: Policy): Promise<Finding[]> {
  const found = Object.entries(files).map(async ([path, entry]) => {
    const name = /^\.skill\/workflows\/(.+)$/.exec(path)?.[1];
    if (!name || !/\.ya?ml$/.test(name)) return [];
    const { value: workflow, problems } = await readWorkflow(reader, entry);
    if (!workflow) return fileFindings(path, problems, "human");
    const schemas = artifactsOf(workflow).flatMap(({ schema }) => schema ?? []);
    const named = [
      ...workflow.stages.flatMap(({ prompt, contract }) => [prompt ?? [], contract ?? []].flat()),
      ...schemas,
    ];
    const texts = [
      ...(name === `${workflow.name}.yaml`
        ? []
        : [`a workflow named ${workflow.name} must be saved as ${workflow.name}.yaml`]),
      ...named
        .filter((file) => !files[`${KIT}/${file}`])
        .map((file) => `it names ${KIT}/${file}, which does not exist`),
    ];
    const unusable = schemas.map(async (file) => {
      const schema = files[`${KIT}/${file}`];
      return schema
        ? fileFindings(`${KIT}/${file}`, (await readUserSchema(reader, schema)).problems, "human")
        : [];
    });
    return [
      ...fileFindings(
        path,
        texts.map((text) => ({ text })),
        "human",
      ),
      ...(await Promise.all(unusable)).flat(),
    ];
  });
  return (await Promise.all(found)).flat();
}

/** What `gates` in the policy can name. */
export async function gateNames(reader: Reader, { files }: Policy): Promise<string[]> {
  const entries = Object.entries(files).filter(([path]) =>
    /^\.skill\/workflows\/.+\.yaml$/.test(path),
  );
  const workflows = await Promise.all(entries.map(([, entry]) => readWorkflow(reader, entry)));
  const gates = workflows.flatMap(
    ({ value }) => value?.stages.flatMap((stage) => stage.gates ?? []) ?? [],
  );
  return [...new Set(["default", "policy", "vouch", RESULT, ...gates.map(({ id }) => id)])];
}

/** A rule under a misspelt name would never apply. */
async function unknownGates(reader: Reader, policy: Policy): Promise<Finding[]> {
  const known = await gateNames(reader, policy);
  // A request for more scope follows the rule of todo_plan, whether or not a workflow has that gate.
  const { gates } = policy.settings;
  const earlier = Object.values(gates).flatMap(({ apart_from = [] }) => apart_from);
  const unknown = [...Object.keys(gates), ...earlier].filter(
    (gate) => !known.includes(gate) && gate !== "todo_plan" && !gate.startsWith("scope-"),
  );
  const problems = unknown.map((gate) => ({
    text: `gates names "${gate}", expected one of ${known.join(", ")}`,
  }));
  return fileFindings(POLICY_FILE, problems, "human");
}
