import { expect, test } from "vitest";
import { describeKey } from "../../lib/report/page/timeline.ts";
import { PASSKEY_TYPE, passkeyFrom, sshSignatureFrom } from "../../lib/trust/passkey.ts";
import { BadSignature, WireReader } from "../../lib/trust/ssh-wire.ts";
import { armourSignature, dataToSign, verifySshSignature } from "../../lib/trust/sshsig.ts";
import { keygenAccepts, MESSAGE } from "./keygen.ts";
import { armour, fields, unarmour } from "./software-key.ts";
import {
  BACKED_UP,
  EXTENSIONS,
  NEW_CREDENTIAL,
  PRESENT,
  SYNCABLE,
  softwarePasskey,
  VERIFIED,
} from "./software-passkey.ts";

const passkey = softwarePasskey();
const { key } = passkeyFrom(passkey.created);
const line = `ada@example.com ${PASSKEY_TYPE} ${key}`;
const challenge = dataToSign("git", MESSAGE);
const PERSON = PRESENT | VERIFIED;

const signature = (options?) => sshSignatureFrom(key, "git", passkey.assert(challenge, options));
const verify = (armoured, message = MESSAGE) => verifySshSignature(armoured, message, "git");

test.each([
  ["passkey (on one device)", {}],
  ["passkey (synced)", { flags: PERSON | SYNCABLE }],
  ["passkey (synced)", { flags: PERSON | SYNCABLE | BACKED_UP, rest: ',"more":"words"}' }],
  ["passkey (on one device)", { flags: PERSON | EXTENSIONS, extensions: Buffer.of(0xa0) }],
])("we and OpenSSH accept a %s", (name, options) => {
  const armoured = signature(options);
  expect(verify(armoured)).toMatchObject({ key, touch: true, pin: true, passkey: true });
  expect(describeKey(verify(armoured))).toBe(name);
  expect(keygenAccepts(line, armoured)).toBe(true);
  expect(() => verify(armoured, Buffer.from("Another message\n"))).toThrow("does not verify");
});

test.each([
  [{ flags: PRESENT }, "did not verify the person"],
  [{ flags: VERIFIED }, "did not verify the person"],
  [{ flags: PERSON | NEW_CREDENTIAL }, "flags are malformed"],
  [{ flags: PERSON | EXTENSIONS }, "flags are malformed"],
  [{ extensions: Buffer.of(0xa0) }, "flags are malformed"],
  [{ flags: PERSON | BACKED_UP }, "flags are malformed"],
  [{ type: "webauthn.create" }, "does not verify"],
  [{ host: "example.com" }, "does not verify"],
  [{ origin: "https://example.com" }, "another site"],
  [{ origin: "http://localhost.example.com" }, "another site"],
  [{ origin: "http://app.localhost:4000" }, "another site"],
  [{ rest: ',"crossOrigin":true}' }, "in a frame"],
  [{ rest: ',"topOrigin":"https://example.com"}' }, "in a frame"],
  [{ rest: ',"challenge":"another"}' }, "does not verify"],
  [{ rest: ',"origin":"https://example.com"}' }, "does not verify"],
  [{ rest: "," }, "does not verify"],
])("a signature with %j is refused: %s", (options, why) => {
  expect(() => verify(signature(options))).toThrow(why);
});

test("a passkey counts only through a browser, although OpenSSH takes it without", () => {
  const assertion = passkey.assert(challenge, { flags: 0, clientData: challenge });
  const outer = new WireReader(unarmour(sshSignatureFrom(key, "git", assertion)).subarray(10));
  const inner = new WireReader(Array.from({ length: 5 }, () => outer.bytes())[4]);
  inner.text();
  const direct = Buffer.concat([fields(PASSKEY_TYPE, inner.bytes()), inner.take(5)]);
  const armoured = armourSignature(Buffer.from(key, "base64"), "git", direct);
  expect(keygenAccepts(line, armoured)).toBe(true);
  expect(() => verify(armoured)).toThrow("is not supported for its key");
});

test("no byte of a signature can change, and another passkey's is not this one's", () => {
  const bytes = unarmour(signature());
  for (const at of bytes.keys()) {
    const altered = Buffer.from(bytes);
    altered[at] ^= 0x01;
    expect(() => verify(armour(altered)), `byte ${at}`).toThrow(BadSignature);
  }
  const others = sshSignatureFrom(key, "git", softwarePasskey().assert(challenge));
  expect(() => verify(others)).toThrow("does not verify");
});

test("what a browser sends in another form is refused by name", () => {
  expect(() => passkeyFrom(softwarePasskey("P-384").created)).toThrow("not an ES256 key");
  expect(() => passkeyFrom({ credential: "a", publicKey: Buffer.of(1) })).toThrow("malformed");
  for (const field of ["signature", "authenticatorData"]) {
    const assertion = { ...passkey.assert(challenge), [field]: Buffer.of(1, 2, 3) };
    expect(() => sshSignatureFrom(key, "git", assertion)).toThrow(BadSignature);
  }
});
