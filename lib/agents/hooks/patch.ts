/** The files that a patch in the apply_patch format touches. */
export function patchedPaths(patch: string): string[] {
  const headers = patch.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm);
  return [...headers].map(([, path = ""]) => path.trim());
}
