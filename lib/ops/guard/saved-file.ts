import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { isFile } from "../../git/work-tree.ts";
import { readJson } from "../../store/parse/documents.ts";
import { LIMITS } from "../../store/parse/limits.ts";
import { fileFindings } from "../../store/parse/parsed.ts";
import { isAuthorityFile, readSettings, readSigners } from "../../store/read/policy.ts";
import { readWorkflow } from "../../store/read/workflow.ts";
import { isChange } from "../../workflow/change.ts";
import type { Finding } from "../../workflow/finding.ts";
import { plainFile } from "../../workflow/manifest.ts";
import { CHANGES, isUnder, POLICY_FILE, recordFolder } from "../../workflow/paths.ts";
import { reading } from "../transaction/session.ts";
import { Work } from "../work/work.ts";

const RECORD_SCHEMAS: [RegExp, string][] = [
  [/\/state\.json$/, "state"],
  [/\/approvals\/.*\.receipt\.json$/, "receipt"],
  [/\/approvals\/.*\.json$/, "statement"],
  [/\/evidence\/.*\.json$/, "evidence"],
  [/\/requests\/.*\.json$/, "request"],
];

/** What is wrong with a file under `.skill/`, as it is on disk. */
export function validateSaved(cwd: string, path: string): Promise<Finding[]> {
  return reading(cwd, async (session) => {
    const { repo, reader, view, trust } = session;
    const file = join(repo.top, path);
    if (!isFile(file) || statSync(file).size > LIMITS.recordBytes) return [];
    const body = readFileSync(file);
    const entry = () => plainFile(reader.objects.add("blob", body));
    if (path === POLICY_FILE)
      return fileFindings(path, (await readSettings(reader, entry())).problems, "human");
    if (isAuthorityFile(path))
      return fileFindings(path, (await readSigners(reader, path, entry())).problems, "human");
    if (/^\.skill\/workflows\/.*\.yaml$/.test(path))
      return fileFindings(path, (await readWorkflow(reader, entry())).problems, "human");

    const folder = isUnder(path, CHANGES) && recordFolder(path);
    const schema =
      folder && RECORD_SCHEMAS.find(([pattern]) => pattern.test(path.slice(folder.length)))?.[1];
    if (schema)
      return fileFindings(
        path,
        (await readJson({ size: body.length, body }, schema, LIMITS.recordBytes)).problems,
      );
    const record = folder ? await reader.record(view, folder, trust) : undefined;
    if (!record || !isChange(record)) return [];
    const { change } = await Work.open(session, record, { readOnly: true });
    return Object.values(change.artifacts).flatMap(({ problems }) =>
      problems.filter((problem) => problem.path === path),
    );
  });
}
