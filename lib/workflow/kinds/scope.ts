import { pathsOfChecks, type Scope } from "../artifacts.ts";
import type { Kind } from "./kind.ts";

export const SCOPE_TEMPLATE = `# The paths that this change may write, such as "src/export/**".
scope: []
# Commands that must pass, besides those in .skill/policy.yaml.
checks: []
`;

export const scope: Kind<Scope> = {
  syntax: "yaml",
  schema: "scope",
  setsScope: true,
  patterns: (value) => [...(value.scope ?? []), ...pathsOfChecks(value.checks)],
  template: () => SCOPE_TEMPLATE,
};
