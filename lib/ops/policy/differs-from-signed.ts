import { plainFile } from "../../workflow/manifest.ts";
import { reading } from "../transaction/session.ts";
import type { PolicyEdits } from "./policy-draft.ts";

/** False when the edits only bring files back to what the policy in force has. */
export function differsFromSigned(cwd: string, edits: PolicyEdits): Promise<boolean> {
  return reading(cwd, async ({ reader, trust }) =>
    Object.entries(edits).some(
      ([path, text]) =>
        trust.current.files[path] !==
        (text === null ? undefined : plainFile(reader.objects.add("blob", text))),
    ),
  );
}
