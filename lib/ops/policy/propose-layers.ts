import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

/** Each layer, with the names that its folder goes by. */
const LAYERS = {
  database: /^(db|database|migrations|prisma|models)$/,
  api: /^(api|server|backend|routes|controllers|handlers)$/,
  jobs: /^(jobs|workers?|queues)$/,
  ui: /^(ui|web|frontend|client|components|views|pages)$/,
  translations: /^(locales?|i18n|translations)$/,
};
const PARENTS = [".", "src", "app", "apps", "packages", "lib", "internal"];

function foldersIn(parent: string): string[] {
  if (!statSync(parent, { throwIfNoEntry: false })?.isDirectory()) return [];
  const entries = readdirSync(parent, { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

/** Lines for a new policy, where the project's folders show more than one layer. */
export function proposeLayers(top: string): string {
  const folders = PARENTS.flatMap((parent) => foldersIn(join(top, parent)));
  const layers = Object.entries(LAYERS)
    .filter(([, names]) => folders.some((folder) => names.test(folder)))
    .map(([layer]) => layer);
  if (layers.length < 2) return "";
  return `\n# Every plan must say how it touches each of these, or why it does not.\nlayers: [${layers.join(", ")}]\n`;
}
