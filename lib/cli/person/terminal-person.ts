import { isatty } from "node:tty";
import type { Decision, Person, Proposal, ProposedGate } from "../../ops/sign/person.ts";
import { printAside, printError, stopProgress, write } from "../../report/text/print.ts";
import { printableLine } from "../../report/text/printable.ts";
import { gateLabel, proposalRows, sectionRows, warningRows } from "../../report/text/proposal.ts";
import { terminalAt } from "../../report/text/terminal.ts";
import { skill } from "../../workflow/command-line.ts";
import type { Invocation, Option } from "../command.ts";
import { web } from "../web.ts";
import { checkOutput } from "./check-output.ts";
import { page } from "./pager.ts";

export const keyOption: Option = {
  value: "PATH",
  help: "The SSH key to sign with, or openpgp:<key id>",
};

export const signingOptions: Record<string, Option> = {
  yes: { short: "y", help: "Skip the questions. The key still has to be unlocked" },
  key: keyOption,
};

/** The rows that the question and the passphrase prompt need below the screen. */
const PROMPT_ROWS = 3;

/** Hears of a "no": to one gate, or to all that were offered together. */
export type OnDecline = (gates: ProposedGate[]) => Promise<void>;

/** The person at this terminal. */
export function terminalPerson(
  { cwd, json, flag, argv }: Invocation,
  onDecline?: OnDecline,
): Person {
  const waived = flag("yes");
  // Whoever runs it elsewhere should get the questions.
  const words = argv.filter((word) => !["--yes", "-y", "--json"].includes(word));
  // The screen goes where the questions go, so that a redirected stdout cannot have someone sign unseen.
  const screen = json || (!waived && !isatty(1)) ? 2 : 1;
  const command = skill(...words);
  let accepted: Proposal | undefined;
  const sign = (challenge: Buffer, credential?: string) =>
    web().touchInPage({ cwd, command }, accepted, challenge, credential);

  async function answer(proposal: Proposal): Promise<Decision[]> {
    const all = proposal.gates.map((gate) => accept(gate));
    if (proposal.leavesSandbox && flag("unsandboxed")) return all;
    if (!waived) return askAbout(proposal.gates, onDecline);
    return !proposal.leavesSandbox || (await askDespiteYes(proposal)) ? all : [];
  }

  return {
    canDecide: waived || isatty(0),
    command,
    // With no terminal, nobody would see the page's address.
    authenticator: isatty(0) ? { sign } : undefined,
    checks: checkOutput(),
    reads: !waived,
    show(sections) {
      const rows = sections.flatMap((section) => sectionRows(section, terminalAt(screen)));
      stopProgress();
      write(screen, `${rows.join("\n")}\n\n`);
    },
    tell: printError,
    async decide(proposal) {
      await show(proposal, screen, !waived);
      const decisions = await answer(proposal);
      // A later proposal is only a question about the first.
      accepted ??= narrowedTo(decisions, proposal);
      return decisions;
    },
  };
}

/** Only the accepted gates, each with the choice that was made, under what stood above all the gates. */
function narrowedTo(decisions: Decision[], proposal: Proposal): Proposal {
  const above = proposal.gates.flatMap(({ sections }) => sections.filter(({ shared }) => shared));
  const chosen = proposal.gates.flatMap((gate) => {
    const decision = decisions.find((one) => one.gate === gate.gate);
    return decision ? { ...gate, choice: decision.choice } : [];
  });
  const gates = chosen.map((gate, index) => {
    const own = gate.sections.filter(({ shared }) => !shared);
    return { ...gate, sections: index === 0 ? [...above, ...own] : own };
  });
  return { ...proposal, gates };
}

/** Reaches the person as the key will: at the terminal, or else through their passphrase dialog. */
async function askDespiteYes({ title, gates }: Proposal): Promise<boolean> {
  const question = gates.map((gate) => gate.question).join(" ");
  if (isatty(0)) return confirm(question);
  const { confirmInDialog } = await import("./dialog.ts");
  return confirmInDialog(`git-skill, ${title}. The checks would have your rights. ${question}`);
}

async function show(proposal: Proposal, fd: 1 | 2, mayPage: boolean): Promise<void> {
  const terminal = terminalAt(fd);
  const rows = proposalRows(proposal, terminal);
  const long = rows.length + PROMPT_ROWS > terminal.rows;
  stopProgress();
  write(fd, "\n");
  if (!(long && mayPage && terminal.live && (await page(rows.join("\n"), fd))))
    write(fd, `${rows.join("\n")}\n`);
  const foot = long
    ? [`That is ${rows.length} lines in all.`, ...warningRows(proposal, terminal), ""]
    : [""];
  write(fd, `\n${foot.join("\n")}`);
}

const accept = ({ gate, choice, choices }: ProposedGate, picked?: string): Decision => ({
  gate,
  choice: (choices && picked) || choice,
});

/** One answer settles every gate, unless the person asks to take them one by one. */
async function askAbout(gates: ProposedGate[], onDecline?: OnDecline): Promise<Decision[]> {
  if (gates.length > 1) {
    const [choosing, another] = gates.filter(({ choices }) => choices);
    const question = `Approve ${gates.map(gateLabel).join(", ")}?`;
    const answer = await askToSign(question, another ? undefined : choosing?.choices, true);
    if (answer.kind === "yes") return gates.map((gate) => accept(gate, answer.picked));
    if (answer.kind === "no") {
      await onDecline?.(gates);
      return [];
    }
  }

  const decisions: Decision[] = [];
  let declinedRank = Infinity;
  for (const gate of gates) {
    if (gate.rank > declinedRank && gate.rank < Infinity) continue;
    const label = gates.length > 1 || gate.choice ? `${gateLabel(gate)}: ` : "";
    const answer = await askToSign(label + gate.question, gate.choices, false);
    if (answer.kind === "yes") decisions.push(accept(gate, answer.picked));
    else {
      declinedRank = Math.min(declinedRank, gate.rank);
      await onDecline?.([gate]);
    }
  }
  return decisions;
}

async function askToSign(
  question: string,
  choices: string[] = [],
  severable: boolean,
): Promise<{ kind: "yes" | "no" | "each"; picked?: string }> {
  const menu = [
    "y/N",
    choices.map((choice, index) => `${index + 1} ${choice}`).join(", "),
    severable && "e for each in turn",
  ];
  for (;;) {
    const answer = await ask(`${question} [${menu.filter(Boolean).join("; ")}]`);
    const picked = choices.find((choice, index) => [choice, String(index + 1)].includes(answer));
    if (picked || isYes(answer)) return { kind: "yes", picked };
    if (/^(no?)?$/i.test(answer)) return { kind: "no" };
    if (severable && /^e(ach)?$/i.test(answer)) return { kind: "each" };
  }
}

const isYes = (answer: string) => /^y(es)?$/i.test(answer);

export async function confirm(question: string): Promise<boolean> {
  return isYes(await ask(`${question} [y/N]`));
}

/** The end of input is an empty answer. */
export async function ask(question: string): Promise<string> {
  const { createInterface } = await import("node:readline");
  printAside(`${terminalAt(2).paint("bold", printableLine(question))} `, "");
  if (process.stdin.readableEnded) return "";
  // Without line editing the terminal keeps its mode, which ssh-keygen needs next.
  const lines = createInterface({ input: process.stdin, terminal: false });
  const answer = await new Promise<string>((resolve) =>
    lines.once("line", resolve).once("close", () => resolve("")),
  );
  lines.close();
  return answer.trim();
}
