import { UsageError } from "../../errors.ts";
import { manual } from "../../ops/clone/manual.ts";
import { parseRoot } from "../../ops/guard/verify.ts";
import { init } from "../../ops/policy/init.ts";
import { formatNextStep } from "../../report/text/print.ts";
import { printable } from "../../report/text/printable.ts";
import { formatNotices, paragraphs } from "../../report/text/screen.ts";
import { spelled } from "../../runnable.ts";
import { blank, skill } from "../../workflow/command-line.ts";
import { isRefusal } from "../../workflow/finding.ts";
import type { Command } from "../command.ts";
import { AgentOffer } from "../person/agent-offer.ts";
import { withPerson } from "../person/browser-person.ts";
import { confirm, signingOptions } from "../person/terminal-person.ts";

export const command: Command = {
  summary: "Set git-skill up in a repository, or in a clone of one",
  description:
    "The first time, it copies the kit into .skill/, proposes checks, makes or enrols your approval key, signs\n" +
    "the root of trust and installs the git hooks. At a terminal it offers settings for the agents that it finds,\n" +
    "under the same signature. After that, and in a clone, it only installs the hooks and pins the root.",
  options: {
    ...signingOptions,
    passkey: {
      help: "Sign with a passkey, in a browser: a new one or, in a clone, the one that you enrolled",
    },
    check: {
      value: "CMD",
      multiple: true,
      help: "A command that every change must pass, instead of those proposed",
    },
    "allow-unattended-key": {
      help: "Accept a key that signs with nobody present. Every report will say so",
    },
    root: { value: "DIGEST", help: "In a clone: the root to pin, as a signer told you" },
    "new-root": {
      help: "Start a new root of trust with your key alone, after the signers' keys are lost",
    },
  },
  examples: ["git-skill init", 'git-skill init --key ~/.ssh/id_ed25519_sk --check "npm test"'],
  async run(invocation) {
    const { cwd, flag, value, values } = invocation;
    if (flag("passkey") && flag("key")) throw new UsageError("Give --key or --passkey, not both.");
    const root = value("root");
    const asks = !flag("yes") && process.stdin.isTTY;
    const offer = new AgentOffer();
    const request = {
      moreFiles: asks ? (top: string, policyText: string) => offer.ask(top, policyText) : undefined,
      key: value("key"),
      passkey: flag("passkey"),
      allowUnattendedKey: flag("allow-unattended-key"),
      checks: values("check"),
      root: root && parseRoot(root),
      newRoot: flag("new-root"),
    };
    const result = await withPerson(invocation, "passkey", (person) => init(cwd, request, person));
    if (isRefusal(result)) return result;
    const notices = [...result.notices, ...offer.finish()];

    if (asks) await offerManualCommits(cwd);
    const facts = [
      result.created
        ? "git-skill is set up."
        : "The hooks are installed and the root is pinned. The policy is unchanged.",
      `Root:   ${result.root}`,
      `Target: ${result.target}`,
      `Key:    ${result.key ?? "none; you need one only to approve"}`,
    ];
    const next = formatNextStep({
      actor: "agent",
      repair: "Read .skill/SKILL.md, then run",
      command: skill("start", blank("name")),
    });
    return {
      data: { ...result, notices },
      text: paragraphs(printable(facts.join("\n")), formatNotices(notices), next),
    };
  },
};

async function offerManualCommits(cwd: string): Promise<void> {
  const question = `Do you also commit by hand in this clone? Such commits pass here, and land with one ${spelled("vouch")}.`;
  if (await confirm(question)) await manual(cwd, true);
}
