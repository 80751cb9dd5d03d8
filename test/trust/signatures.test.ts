import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseAllowedSigners } from "../../lib/trust/allowed-signers.ts";
import { BadSignature } from "../../lib/trust/ssh-wire.ts";
import { verifySshSignature } from "../../lib/trust/sshsig.ts";
import { identify } from "../../lib/workflow/people.ts";
import { DEFAULT_SETTINGS } from "../../lib/workflow/policy.ts";
import { publicKeyOf } from "../support/people.ts";
import { certify, keygenAccepts, keygenSigns, MESSAGE, openKey } from "./keygen.ts";
import {
  armour,
  fields,
  PIN,
  signatureBlob,
  softwareKey,
  TOUCH,
  unarmour,
} from "./software-key.ts";

const at = (day) => Date.parse(day) / 1000;

function weAccept(
  line,
  armoured,
  { message = MESSAGE, day = "2030-06-01", now = undefined, settings = {} } = {},
) {
  const policy = {
    settings: { ...DEFAULT_SETTINGS, ...settings },
    signers: parseAllowedSigners(line).signers,
  };
  try {
    const signature = { ...verifySshSignature(armoured, message, "git"), time: at(day) };
    return identify(signature, policy, now && at(now)).person === "ada@example.com";
  } catch (error) {
    if (error instanceof BadSignature) return false;
    throw error;
  }
}

/** Our verdict, then OpenSSH's. */
const verdicts = (line, signature, message = MESSAGE) => [
  weAccept(line, signature, { message }),
  keygenAccepts(line, signature, message, "-Overify-time=20300601Z"),
];

test.each([["ed25519"], ["ecdsa", 256], ["ecdsa", 384], ["ecdsa", 521], ["rsa", 2048]])(
  "%s %s: our verdicts are ssh-keygen's",
  (type, bits = undefined) => {
    const key = openKey("ada", type, bits);
    const line = `ada@example.com ${publicKeyOf(key)}`;
    for (const hashName of ["sha256", "sha512"])
      expect(verdicts(line, keygenSigns(key, { hashName }))).toEqual([true, true]);
    expect(verdicts(line, keygenSigns(key), Buffer.from("Another message\n"))).toEqual([
      false,
      false,
    ]);
    expect(verdicts(line, keygenSigns(key, { namespace: "file" }))).toEqual([false, false]);
    expect(verdicts(line, keygenSigns(openKey("mallory")))).toEqual([false, false]);
  },
);

test.each([
  ['namespaces="git"', true],
  ['namespaces="file,g*"', true],
  ['namespaces="file"', false],
  ['namespaces="*,!git"', false],
  ['valid-after="20300601Z",valid-before="20300601000001Z"', true],
  ['valid-after="20300601000001Z"', false],
  ['valid-before="203005312359Z"', false],
  ['valid-before="20200101Z",valid-before="20400101Z"', false],
  ['namespaces="git', false],
  ["cert-authority", false],
  ["no-such-option", false],
])("the option %s accepts: %s, as in ssh-keygen", (options, accepted) => {
  const key = openKey("ada");
  expect(verdicts(`ada@example.com ${options} ${publicKeyOf(key)}`, keygenSigns(key))).toEqual([
    accepted,
    accepted,
  ]);
});

test("a backdated signature by an expired key counts in history, and not on arrival", () => {
  const key = openKey("ada");
  const [line, signature] = [
    `ada@example.com valid-before="20310101Z" ${publicKeyOf(key)}`,
    keygenSigns(key),
  ];
  expect([weAccept(line, signature), weAccept(line, signature, { now: "2031-02-01" })]).toEqual([
    true,
    false,
  ]);
});

test.each([
  ["for ada", ["-n", "ada@example.com"], true],
  ["for ada among others", ["-n", "root,ada@example.com", "-V", "20300101:20310101"], true],
  ["for another domain", ["-n", "ada@example.org"], false],
  ["for nobody", [], false],
  ["that has expired", ["-n", "ada@example.com", "-V", "20200101:20210101"], false],
  ["that is not valid yet", ["-n", "ada@example.com", "-V", "20350101:20360101"], false],
  ["for a host", ["-n", "ada@example.com", "-h"], false],
])("a certificate %s", (_, options, accepted) => {
  const authority = openKey("authority", "ecdsa");
  const signature = keygenSigns(certify(openKey("ada"), authority, ...options));
  expect(verdicts(`*@example.com cert-authority ${publicKeyOf(authority)}`, signature)).toEqual([
    accepted,
    accepted,
  ]);
  expect(
    weAccept(`*@example.com cert-authority ${publicKeyOf(openKey("mallory"))}`, signature),
  ).toBe(false);
  expect(weAccept(`ada@example.com ${publicKeyOf(authority)}`, signature)).toBe(false);
});

test.each([0, TOUCH, PIN, TOUCH | PIN])(
  "FIDO flags %i are signed, and the policy can demand them",
  (flags) => {
    const key = softwareKey("ada");
    const [line, signature] = [`ada@example.com ${key.line}`, key.sign(MESSAGE, flags)];
    expect(verdicts(line, signature)).toEqual([true, true]);
    expect(weAccept(line, signature, { settings: { require_touch: true } })).toBe(
      (flags & TOUCH) !== 0,
    );
    expect(weAccept(line, signature, { settings: { require_pin: true } })).toBe(
      (flags & PIN) !== 0,
    );

    const raised = unarmour(signature);
    raised[raised.length - 5] ^= TOUCH;
    expect(verdicts(line, armour(raised))).toEqual([false, false]);
  },
);

test("what is not supported is named, and never passes", () => {
  const verifying = (armoured) => () => verifySshSignature(armoured, MESSAGE, "git");
  const rsa = Buffer.from(publicKeyOf(openKey("ada", "rsa", 2048)).split(" ")[1], "base64");
  expect(verifying(armour(signatureBlob(fields("ssh-dss", "p"), "")))).toThrow(
    "algorithm ssh-dss is not supported",
  );
  expect(verifying(armour(signatureBlob(rsa, fields("ssh-rsa", "x"))))).toThrow(
    "algorithm ssh-rsa is not supported",
  );
  expect(verifying(armour(signatureBlob(rsa, "", "sha1")))).toThrow("hash sha1 is not supported");
  expect(verifying(keygenSigns(openKey("ada", "rsa", 1024)))).toThrow("shorter than 2048 bits");
  expect(
    parseAllowedSigners(`# Ours\nada ssh-dss ${fields("ssh-dss").toString("base64")}`).problems,
  ).toEqual([{ line: 2, text: expect.stringContaining("use Ed25519, ECDSA or RSA") }]);
});

describe.skipIf(!process.env.SSHSIG_VECTORS)("OpenSSH's test signatures", () => {
  const read = (name) => readFileSync(join(process.env.SSHSIG_VECTORS, name));
  const verify = (name, message = read("signed-data")) =>
    verifySshSignature(
      read(`${name}.sig`).toString(),
      message,
      read("namespace").toString().trim(),
    );

  test.each(["ed25519", "ecdsa", "rsa", "ed25519_sk", "ecdsa_sk", "ecdsa_sk_webauthn"])(
    "%s",
    (name) => {
      expect(verify(name).key).toBe(read(`${name}.pub`).toString().trim().split(" ")[1]);
      expect(() => verify(name, MESSAGE)).toThrow(BadSignature);
    },
  );

  test("ML-DSA is refused by name", () =>
    expect(() => verify("mldsa44-ed25519")).toThrow(/mldsa44.* not supported/));
});
