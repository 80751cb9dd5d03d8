import type { SignatureReport } from "../../ops/review/signatures.ts";
import type { StoryEvent } from "../../ops/review/story.ts";
import { count, type Moment } from "./page.ts";

export function momentOf(event: StoryEvent): Moment {
  const { at } = event;
  if (event.event === "check") {
    const title = `Checks ${event.passed ? "passed" : "failed"} on ${event.commit.slice(0, 8)}`;
    const detail = event.passed ? count(event.runs, "command") : event.failed.join("; ");
    return { at, title, detail, tone: event.passed ? "plain" : "bad" };
  }
  if (event.event === "approval") {
    const { person, problem, key, gates } = event.signature;
    if (problem)
      return { at, title: "A statement that is no approval", detail: problem, tone: "bad" };
    const detail = [key && describeKey(key), event.reason].filter(Boolean).join("; ");
    return { at, title: `${person} approved ${gateNames(gates)}`, detail, tone: "good" };
  }
  const { stage, gate, voids, reason } = event;
  const detail =
    [reason, voids?.length && `(voids ${voids.join(", ")})`].filter(Boolean).join(" ") || undefined;
  const [title, tone] = (
    {
      start: [`Started in ${stage}`, "plain"],
      advance: [`Entered ${stage}`, "plain"],
      fall_back: [`Fell back to ${stage}`, "waiting"],
      reopen: [`Reopened ${stage}`, "waiting"],
      reject: [`${gate} was rejected; now in ${stage}`, "bad"],
      reply: ["The agent replied to a comment", "plain"],
      abandon: ["Abandoned", "bad"],
    } as const
  )[event.event];
  return { at, title, detail, tone };
}

export function gateNames(gates: readonly { gate: string; choice?: string }[]): string {
  return gates.map(({ gate, choice }) => (choice ? `${gate}=${choice}` : gate)).join(", ");
}

/** Only what the signature shows: it cannot tell whether a key has a passphrase. */
export function describeKey({
  type,
  touch,
  pin,
  passkey,
  synced,
  certificate,
}: NonNullable<SignatureReport["key"]>): string {
  if (type === "openpgp") return "OpenPGP key";
  if (passkey) return synced ? "passkey (synced)" : "passkey (on one device)";
  const secure = type.startsWith("sk-");
  const traits = [
    /ed25519|ecdsa|rsa/.exec(type)?.[0] ?? type,
    certificate && "certificate",
    secure && (touch ? "touched" : "not touched"),
    pin && "PIN",
  ];
  return `${secure ? "security key" : "SSH key"} (${traits.filter(Boolean).join(", ")})`;
}
