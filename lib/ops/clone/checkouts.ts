// The disk that checks use: clean checkouts outside the clone, and logs inside it.
import { existsSync } from "node:fs";
import { bytesUnder, remove } from "../../evidence/checkout/inventory.ts";
import { cloneFolders } from "../../evidence/checkout/places.ts";
import type { Repository } from "../../git/repository.ts";
import { spelled } from "../../runnable.ts";
import { logsFolder } from "../../store/clone/notes.ts";
import type { Diagnosis } from "./diagnosis.ts";

const foldersOf = (repo: Repository) =>
  [...cloneFolders(repo), logsFolder(repo)].filter(existsSync);

function size(bytes: number): string {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${Math.round(bytes / 1e6)} MB`;
}

export function diagnoseCheckouts(repo: Repository): Diagnosis {
  const uses = foldersOf(repo).map((folder) => `${size(bytesUnder(folder))} in ${folder}`);
  const detail =
    uses.length > 0
      ? `Checkouts and logs take ${uses.join(", ")}. Deleting them is safe, and ${spelled("uninstall")} does.`
      : "No check has run in this clone yet.";
  return { area: "checks", subject: "disk", status: "ok", detail };
}

export function removeCheckouts(repo: Repository): void {
  for (const folder of foldersOf(repo)) remove(folder);
}
