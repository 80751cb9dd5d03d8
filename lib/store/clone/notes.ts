import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";

/** Where a clone keeps its own notes. Nothing in there decides a landing. */
export const notesFolder = (repo: Repository) => join(repo.commonDir, "skill");

/** The output of checks, which is never committed. */
export const logsFolder = (repo: Repository) => join(notesFolder(repo), "logs");
