// A Stryker plugin that leaves sentences alone. No code branches on them, so no verdict can change with one.

const FIELDS = new Set(["message", "repair", "text"]);

function shouldIgnore(path) {
  if (!path.isStringLiteral() && !path.isTemplateLiteral()) return undefined;
  const { key, id } = path.parent;
  return FIELDS.has((key ?? id)?.name) ? "Wording" : undefined;
}

export const strykerPlugins = [{ kind: "Ignore", name: "wording", value: { shouldIgnore } }];
