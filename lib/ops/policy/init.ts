import { existsSync } from "node:fs";
import { join } from "node:path";
import { Undecided } from "../../errors.ts";
import { spelled } from "../../runnable.ts";
import { targetTips } from "../../store/history/target.ts";
import { signingKey } from "../../trust/signing-key.ts";
import { blank, skill } from "../../workflow/command-line.ts";
import type { Refusal } from "../../workflow/finding.ts";
import { prepareClone } from "../clone/prepare-clone.ts";
import { recognisePasskey } from "../sign/own-passkey.ts";
import type { Person } from "../sign/person.ts";
import { exclusively, withReader } from "../transaction/session.ts";
import {
  createRoot,
  defaultBranch,
  type Initialised,
  type InitRequest,
  refused,
} from "./create-root.ts";

export function init(
  cwd: string,
  request: InitRequest,
  person: Person,
): Promise<Initialised | Refusal> {
  return withReader(cwd, "fresh", async (pinned) => {
    const { repo, objects } = pinned;
    if (!existsSync(join(repo.top, ".git"))) throw new Undecided("Run this in a work tree.");
    await exclusively(repo, async () => {});
    const head = await objects.commitId("HEAD");
    const pin = request.root ?? pinned.pin;
    const [{ trust }, { trust: found }] = await Promise.all([
      pinned.withPin(pin).view(head),
      pinned.withPin(undefined).view(head),
    ]);
    if (request.newRoot) return createRoot(pinned, request, person, found?.root ?? pin);
    if (trust) {
      const named = request.key ? signingKey(request.key, cwd) : undefined;
      const key = request.passkey ? await recognisePasskey(trust.current, person) : named;
      if (Array.isArray(key)) return { refused, findings: key };
      const prepared = await prepareClone(repo, trust, key);
      if (found && found.root !== trust.root)
        prepared.notices.push(
          `This branch also holds a new root, ${found.root}. If a signer confirms it, run: ${spelled("init", "--root", blank("digest"))}`,
        );
      return { created: false, ...prepared };
    }

    const tips = await targetTips(repo, await defaultBranch(repo));
    const elsewhere = (
      await Promise.all(tips.map((tip) => pinned.withPin(undefined).view(tip)))
    ).some((view) => view.trust);
    if (!pin && !elsewhere) return createRoot(pinned, request, person);
    const finding = found
      ? {
          message: `This branch's root is ${found.root}, not the pinned ${pin}.`,
          repair: "Ask a signer which is right, then pin it",
          command: skill("init", "--root", blank("digest")),
        }
      : {
          message: "This repository already has a root, which this branch lacks.",
          repair: "Switch to the target branch, or merge it in",
        };
    const { message, ...next } = finding;
    return {
      refused,
      findings: [{ rule: "root-pinned", message, next: { actor: "human", ...next } }],
    };
  });
}
