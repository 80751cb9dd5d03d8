import { type ArtifactDefinition, categoriesOf, type Workflow } from "./definition.ts";

const SCOPE = `# The paths that this change may write, such as "src/export/**".
scope: []
# Commands that must pass, besides those in .skill/policy.yaml.
checks: []
`;

/** What `start` writes: valid, so that it can be committed, and incomplete, so that it opens nothing. */
export function templateFor(
  { kind, file, template, external }: ArtifactDefinition,
  workflow: Workflow,
): string | undefined {
  if (template !== undefined || external) return template;
  const json = (schema: string, fields: object) =>
    `${JSON.stringify({ $schema: `../../schemas/${schema}.schema.json`, schema_version: 1, ...fields }, null, 2)}\n`;
  switch (kind) {
    case "spec": {
      const decisions = Object.fromEntries(
        categoriesOf(workflow, file).map((category) => [category, { selected: "" }]),
      );
      return json("design-spec", { request: "", decisions, questions: [] });
    }
    case "todo":
      return `---\n${SCOPE}---\n\n<!-- One box for each piece of work, such as: - [ ] Write the exporter -->\n`;
    case "scope":
      return SCOPE;
    case "plan":
      return json("plan", { tasks: [] });
    case "review":
      return json("review", { summary: "", findings: [] });
    default:
      return undefined;
  }
}
