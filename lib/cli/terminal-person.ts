import type { Decision, Person, ProposedGate } from "../ops/person.ts";
import { shellWord } from "../workflow/finding.ts";
import { checkOutput } from "./check-output.ts";
import type { Invocation, Option } from "./command.ts";
import { print, printAside } from "./print.ts";
import { printableLine } from "./printable.ts";
import { formatGate, formatNotices, paragraphs } from "./screen.ts";

export const signingOptions: Record<string, Option> = {
  yes: { short: "y", help: "Skip the questions. The key still has to be unlocked" },
  key: { value: "PATH", help: "The SSH key to sign with, or openpgp:<key id>" },
};

/** The person at this terminal. */
export function terminalPerson({ json, flag, argv }: Invocation): Person {
  const show = json ? printAside : print;
  const waived = flag("yes");
  return {
    canDecide: waived || process.stdin.isTTY === true,
    // Whoever runs it elsewhere should get the questions.
    command: ["git-skill", ...argv.filter((word) => !["--yes", "-y", "--json"].includes(word)).map(shellWord)].join(
      " ",
    ),
    checks: checkOutput,
    tell: printAside,
    async decide({ title, gates, notices }) {
      show(paragraphs(`\n${printableLine(title)}`, formatNotices(notices)));
      const decisions: Decision[] = [];
      let declinedRank = Infinity;
      for (const gate of gates) {
        if (gate.rank > declinedRank && gate.rank < Infinity) continue;
        show(`\n${formatGate(gate)}\n`);
        const decision = waived ? { gate: gate.gate, choice: gate.choice } : await askAbout(gate);
        if (decision) decisions.push(decision);
        else declinedRank = Math.min(declinedRank, gate.rank);
      }
      return decisions;
    },
  };
}

async function askAbout({ gate, question, choices, choice }: ProposedGate): Promise<Decision | undefined> {
  if (!choices) return (await confirm(question)) ? { gate, choice } : undefined;
  const menu = choices.map((one, index) => `${index + 1} ${one}`).join(", ");
  for (;;) {
    const answer = await ask(`${question} [${menu}; y for ${choice}; N]`);
    if (/^(n|no|)$/i.test(answer)) return undefined;
    const picked = /^y(es)?$/i.test(answer)
      ? choice
      : choices.find((one, index) => [one, String(index + 1)].includes(answer));
    if (picked) return { gate, choice: picked };
  }
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test(await ask(`${question} [y/N]`));
}

/** The end of input is an empty answer. */
export async function ask(question: string): Promise<string> {
  const { createInterface } = await import("node:readline");
  // Without line editing the terminal keeps its mode, which ssh-keygen needs next.
  const lines = createInterface({ input: process.stdin, terminal: false });
  printAside(`${printableLine(question)} `, "");
  const answer = await new Promise<string>((resolve) => lines.once("line", resolve).once("close", () => resolve("")));
  lines.close();
  return answer.trim();
}
