import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isSeq, parseDocument } from "yaml";
import { proposeFor } from "../../evidence/propose.ts";
import { isFile } from "../../git/work-tree.ts";
import { checkDetails } from "../../workflow/artifacts.ts";
import { POLICY_FILE } from "../../workflow/paths.ts";
import type { Settings } from "../../workflow/policy.ts";

/** The policy on disk with the setup, tests and checks that the project suggests, if it has yet to settle any. */
export async function withProposals(top: string, settings: Settings): Promise<string | undefined> {
  const file = join(top, POLICY_FILE);
  if (!isFile(file)) return undefined;
  const document = parseDocument(readFileSync(file, "utf8"));
  if (document.errors.length > 0) return undefined;
  const checks = document.get("checks");
  const isOpen = (field: string) =>
    !document.has(field) || (field === "checks" && isSeq(checks) && checks.items.length === 0);
  const chosen = settings.checks.map((check) => checkDetails(check).run);
  const additions = Object.entries(await proposeFor(top, chosen)).filter(
    ([field, values]) => values.length > 0 && isOpen(field),
  );
  for (const [field, values] of additions) document.set(field, document.createNode(values));
  if (additions.length === 0) return undefined;
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
