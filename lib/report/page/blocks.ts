// Blocks that several cards use. Each returns none when there is nothing to show.

import type { CodeReport } from "../../ops/review/code.ts";
import type { SignatureReport } from "../../ops/review/signatures.ts";
import type { Finding } from "../../workflow/finding.ts";
import {
  type Badge,
  type Block,
  count,
  type Fact,
  formatTime,
  type Item,
  type Part,
  type Tone,
} from "./page.ts";
import { describeKey, gateNames } from "./timeline.ts";

export const badge = (label: string, tone: Tone): Badge => ({ label, tone });
export const note = (text: string | false | undefined): Block[] =>
  text ? [{ kind: "note", text }] : [];
export const prose = (title: string, body: string | undefined): Block[] =>
  body ? [{ kind: "prose", title, body }] : [];
export const items = (list: Item[]): Block[] =>
  list.length > 0 ? [{ kind: "items", items: list }] : [];
export const part = (title: string | undefined, blocks: Block[]): Part[] =>
  blocks.length > 0 ? [{ title, blocks }] : [];

export function fact(
  label: string,
  values: string | readonly string[] | undefined,
  code = false,
): Fact {
  return { label, values: [values ?? []].flat().filter(Boolean), code };
}

export function facts(...all: Fact[]): Block[] {
  const known = all.filter(({ values }) => values.length > 0);
  return known.length > 0 ? [{ kind: "facts", facts: known }] : [];
}

export function diffs({ diffs: list }: CodeReport, folded = true): Block[] {
  return list.map((diff) => ({ kind: "diff", diff, folded }));
}

const shortDigest = (digest: string) => digest.replace(/^sha256:/, "").slice(0, 12);

export function findingItems(findings: readonly Finding[], status: Badge): Block[] {
  return items(
    findings.map(({ rule, message, commit, next }) => ({
      badge: status,
      title: message,
      aside: `rule ${rule}${commit ? `, commit ${commit.slice(0, 8)}` : ""}`,
      blocks: facts(fact(`Next (${next.actor})`, next.repair), {
        ...fact(next.repair ? "Command" : `Next (${next.actor})`, next.command?.toString(), true),
        command: next.command,
      }),
    })),
  );
}

export function signatureItem({
  person,
  problem,
  key,
  gates,
  signed_at,
  statement,
}: SignatureReport): Item {
  const lapsed = gates.filter(({ holds }) => !holds);
  const subjects = new Map(gates.flatMap((gate) => Object.entries(gate.subjects ?? {})));
  const files = gates.find((gate) => gate.files !== undefined)?.files;
  const standing =
    lapsed.length === gates.length ? badge("void", "plain") : badge("signed", "good");
  return {
    badge: problem ? badge("invalid", "bad") : standing,
    title: `${person ?? "Nobody with authority"} for ${gateNames(gates) || statement}`,
    aside: signed_at && formatTime(signed_at),
    blocks: facts(
      fact("Problem", problem),
      fact("Void for", !problem && lapsed.length < gates.length ? gateNames(lapsed) : undefined),
      fact("Key", key && `${describeKey(key)} ${key.fingerprint}`),
      fact(
        "Content",
        [...subjects].flatMap(([name, digest]) =>
          digest === "none" ? [] : `${name} ${shortDigest(digest)}`,
        ),
        true,
      ),
      fact(
        "Files",
        files === undefined ? undefined : `the exact content of ${count(files, "file")}`,
      ),
      fact(
        "May write",
        gates.flatMap(({ scope = [] }) => scope),
        true,
      ),
      fact(
        "Checks",
        gates.flatMap(({ checks = [] }) => checks),
        true,
      ),
    ),
  };
}
