import { join, relative, sep } from "node:path";
import { watch } from "chokidar";
import { errorMessage } from "../errors.ts";
import { runGit } from "../git/run.ts";
import { type BranchVerdict, judgeMovedBranch } from "../ops/reject-commits.ts";
import { reading } from "../ops/session.ts";
import { validateSaved } from "../ops/validate-saved.ts";
import type { Finding } from "../workflow/finding.ts";
import { ARCHIVE, isUnder, KIT } from "../workflow/paths.ts";
import { type Watching, watchBranches } from "./refs.ts";

export type WatchEvent =
  | { event: "ready"; top: string }
  | ({ event: "rejected" | "reported" } & BranchVerdict)
  | { event: "invalid" | "valid"; path: string; findings: Finding[] }
  | { event: "undecided"; message: string };

/** Editors write a file in several steps. */
const SAVE_SETTLES_MS = 80;

/** Rejects commits made with hooks off, and validates `.skill/` files as they are saved. */
export async function startWatcher(cwd: string, report: (event: WatchEvent) => void): Promise<Watching> {
  const { top, commonDir } = await reading(cwd, async ({ repo }) => repo);
  const undecided = (error: unknown) => report({ event: "undecided", message: errorMessage(error) });

  let known = await readBranches(top);
  const branches = await watchBranches(commonDir, async () => {
    try {
      const [before, present] = [known, await readBranches(top)];
      known = present;
      for (const [ref, tip] of present) {
        const old = before.get(ref);
        if (old === tip) continue;
        const verdict = await judgeMovedBranch(top, ref, old, tip);
        if (verdict.rejected) known.set(ref, verdict.rejected.backTo);
        else if (verdict.findings.length > 0 && (await readBranches(top)).get(ref) !== tip) {
          // It moved again while we judged. The next round takes both moves together.
          if (old) known.set(ref, old);
          else known.delete(ref);
          continue;
        }
        if (verdict.findings.length > 0) report({ event: verdict.rejected ? "rejected" : "reported", ...verdict });
      }
    } catch (error) {
      undecided(error);
    }
  });

  const pathOf = (file: string) => relative(top, file).replaceAll(sep, "/");
  const files = watch(join(top, KIT), { ignoreInitial: true, ignored: (file) => isUnder(pathOf(file), ARCHIVE) });
  const invalid = new Set<string>();
  const saved = new Set<string>();
  let validating = Promise.resolve();
  const validate = async () => {
    for (const path of saved) {
      saved.delete(path);
      const findings = await validateSaved(top, path);
      if (findings.length > 0) invalid.add(path);
      if (findings.length > 0 || invalid.delete(path))
        report({ event: findings.length > 0 ? "invalid" : "valid", path, findings });
    }
  };
  const settled = setTimeout(() => {
    validating = validating.then(validate).catch(undecided);
  }, SAVE_SETTLES_MS);
  files.on("all", (kind, file) => {
    if (kind !== "add" && kind !== "change") return;
    saved.add(pathOf(file));
    settled.refresh();
  });
  await new Promise<void>((resolve) => files.on("error", undecided).once("ready", resolve));

  report({ event: "ready", top });
  return {
    async close() {
      clearTimeout(settled);
      await Promise.all([branches.close(), files.close(), validating]);
    },
  };
}

async function readBranches(cwd: string): Promise<Map<string, string>> {
  const { stdout } = await runGit(["for-each-ref", "--format=%(refname) %(objectname)", "refs/heads"], { cwd });
  return new Map(
    stdout
      .toString()
      .split("\n")
      .filter(Boolean)
      .map((line) => line.split(" ") as [string, string]),
  );
}
