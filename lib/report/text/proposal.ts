import type { Proposal, ProposedGate, Section } from "../../ops/sign/person.ts";
import { quotedDiff } from "./diff.ts";
import { heading, plainLines, quote } from "./quote.ts";
import type { Terminal } from "./terminal.ts";

/** The rows that a person reads before signing. */
export function proposalRows({ title, gates, notices }: Proposal, terminal: Terminal): string[] {
  const shared = gates.flatMap(({ sections }) => sections.filter((section) => section.shared));
  return [
    ...heading(title, "bold", terminal),
    ...notices.flatMap((notice) => heading(`Note: ${notice}`, "yellow", terminal)),
    ...shared.flatMap((section) => ["", ...sectionRows(section, terminal)]),
    ...gates.flatMap((gate) => ["", ...gateRows(gate, terminal)]),
  ];
}

/** For the foot of a screen so long that its warnings are out of sight. */
export function warningRows({ gates }: Proposal, terminal: Terminal): string[] {
  const warnings = gates.flatMap(({ sections }) =>
    sections.filter(({ kind }) => kind === "warning"),
  );
  return warnings.flatMap(({ title }) => heading(`WARNING above: ${title}`, "yellow", terminal));
}

export const gateLabel = ({ gate, choice }: ProposedGate) => (choice ? `${gate}=${choice}` : gate);

function gateRows(gate: ProposedGate, terminal: Terminal): string[] {
  const own = gate.sections.filter(({ shared }) => !shared);
  const others = gate.choices?.filter((choice) => choice !== gate.choice) ?? [];
  const label = `== ${gateLabel(gate)}${others.length > 0 ? ` (or ${others.join(", ")})` : ""} ==`;
  return [
    ...heading(label, "cyan", terminal),
    ...own.flatMap((section, index) =>
      index === 0 && section.title === gate.gate
        ? bodyRows(section, terminal)
        : sectionRows(section, terminal),
    ),
  ];
}

export function sectionRows(section: Section, terminal: Terminal): string[] {
  const { title, kind } = section;
  const top =
    kind === "warning"
      ? heading(`WARNING: ${title}`, "yellow", terminal)
      : heading(title, "bold", terminal);
  return [...top, ...bodyRows(section, terminal)];
}

function bodyRows({ kind, body }: Section, terminal: Terminal): string[] {
  return quote(kind === "diff" ? quotedDiff(body) : plainLines(body), terminal);
}
