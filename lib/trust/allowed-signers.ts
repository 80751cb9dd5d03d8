import type { Signer } from "../workflow/policy.ts";
import { parseKey } from "./ssh-keys.ts";
import { BadSignature } from "./ssh-wire.ts";

const KEY_TYPE = /^(ssh|sk|ecdsa)-/;
const MOST_LINE_LENGTH = 16_384;

class BadLine extends Error {}
class NoKey extends BadLine {}

/** Reads OpenSSH's ALLOWED SIGNERS format. */
export function parseAllowedSigners(text: string): {
  signers: Signer[];
  problems: { line: number; text: string; about?: "no-key" }[];
} {
  const signers: Signer[] = [];
  const problems = [];
  for (const [index, line] of text.split("\n").entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    try {
      signers.push(parseLine(line));
    } catch (error) {
      if (!(error instanceof BadLine || error instanceof BadSignature)) throw error;
      problems.push({
        line: index + 1,
        text: error.message,
        ...(error instanceof NoKey && { about: "no-key" as const }),
      });
    }
  }
  return { signers, problems };
}

function parseLine(line: string): Signer {
  if (line.length > MOST_LINE_LENGTH)
    throw new BadLine(`the line is longer than ${MOST_LINE_LENGTH} characters`);
  const [names = "", ...words] = line.match(/(?:"[^"]*"|[^\s"])+/g) ?? [];
  const options = KEY_TYPE.test(words[0] ?? "") ? "" : (words.shift() ?? "");
  const [type = "", encoded = ""] = words;
  if (!KEY_TYPE.test(type) || !/^[A-Za-z0-9+/]+=*$/.test(encoded)) {
    throw new NoKey(
      'expected a name, then a public key, as in "ada@example.com ssh-ed25519 AAAA..."',
    );
  }
  const key = parseKey(Buffer.from(encoded, "base64"));
  if (key.certificate)
    throw new BadLine("list the certificate's authority with cert-authority, not the certificate");
  if (key.type !== type) throw new BadLine(`the key is ${key.type}, not ${type}`);

  const signer: Signer = {
    principals: names.replaceAll('"', "").normalize().split(","),
    type,
    key: key.key,
  };
  const seen = new Set<string>();
  for (const option of options.match(/(?:"[^"]*"|[^,"])+/g) ?? []) {
    const [name = "", value = ""] = option.replaceAll('"', "").split("=");
    const known = name.toLowerCase();
    if (seen.has(known)) throw new BadLine(`the option ${name} is given twice`);
    seen.add(known);
    if (known === "cert-authority") signer.certAuthority = true;
    else if (known === "namespaces") signer.namespaces = value.split(",");
    else if (known === "valid-after") signer.validAfter = parseTime(value);
    else if (known === "valid-before") signer.validBefore = parseTime(value);
    else throw new BadLine(`unknown option ${name}`);
  }
  return signer;
}

/** Always UTC. OpenSSH would use the local zone, and verdicts must not differ between machines. */
function parseTime(value: string): number {
  const [, year, month, day, hour = "00", minute = "00", second = "00"] =
    /^(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?Z?$/i.exec(value) ?? [];
  const time = Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}Z`);
  if (!year || Number.isNaN(time))
    throw new BadLine(`expected a time as YYYYMMDD[HHMM[SS]]Z, found "${value}"`);
  return time / 1000;
}
