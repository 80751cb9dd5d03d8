// What a signature that was made in a browser must say, besides being its key's. See OpenSSH's PROTOCOL.u2f,
// and "Verifying an Authentication Assertion" in WebAuthn.
import { BadSignature } from "./ssh-wire.ts";

/** The relying party of our passkeys. It is a part of each public key, so it can never change. */
export const PASSKEY_HOST = "localhost";
const PASSKEY_ORIGIN = /^http:\/\/localhost(:\d{1,5})?$/;

/** The flags that an authenticator signs. */
export const FLAGS = {
  touched: 0x01,
  /** It checked a PIN, a fingerprint or a face. */
  verified: 0x04,
  syncable: 0x08,
  backedUp: 0x10,
  newCredential: 0x40,
  extensions: 0x80,
};

/** What follows the counter in such a signature. */
export interface BrowserFields {
  origin: string;
  clientData: Buffer;
  extensions: Buffer;
}

/** Throws unless a page of this relying party asked for a signature on `data`, and a person gave it. */
export function checkAssertion(
  relyingParty: string,
  data: Buffer,
  flags: number,
  { origin, clientData, extensions }: BrowserFields,
): void {
  checkClientData(clientData, data, origin);
  if (!isOriginOf(relyingParty, origin))
    throw new BadSignature("its signature was made on another site");

  const has = (flag: number) => (flags & flag) !== 0;
  const isContradictory =
    has(FLAGS.newCredential) ||
    has(FLAGS.extensions) !== extensions.length > 0 ||
    (has(FLAGS.backedUp) && !has(FLAGS.syncable));
  if (isContradictory) throw new BadSignature("its passkey's flags are malformed");
  if (!has(FLAGS.touched) || (relyingParty === PASSKEY_HOST && !has(FLAGS.verified)))
    throw new BadSignature("its passkey did not verify the person");
}

function checkClientData(clientData: Buffer, data: Buffer, origin: string): void {
  // OpenSSH compares this very prefix. The rest must not take back what it says.
  const challenge = data.toString("base64url");
  const prefix = `{"type":"webauthn.get","challenge":"${challenge}","origin":"${origin}"`;
  const text = clientData.toString();
  const said = text.startsWith(prefix) ? parseObject(text) : undefined;
  if (said?.type !== "webauthn.get" || said.challenge !== challenge || said.origin !== origin)
    throw new BadSignature("its signature does not verify");
  if ((said.crossOrigin ?? false) !== false || "topOrigin" in said)
    throw new BadSignature("its signature was made in a frame of another site");
}

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function isOriginOf(relyingParty: string, origin: string): boolean {
  if (relyingParty === PASSKEY_HOST) return PASSKEY_ORIGIN.test(origin);
  const [, host] = /^https:\/\/([a-z0-9.-]+)(?::\d{1,5})?$/.exec(origin) ?? [];
  return host !== undefined && `.${host}`.endsWith(`.${relyingParty}`);
}
