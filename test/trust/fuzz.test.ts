// Damaged input must be refused in an orderly way: no other exception, no hang, and nothing accepted that says something else.
import fc from "fast-check";
import { expect, test } from "vitest";
import { editTree } from "../../lib/git/trees.ts";
import { withReader } from "../../lib/ops/transaction/session.ts";
import { readSigned } from "../../lib/store/read/record.ts";
import { parseAllowedSigners } from "../../lib/trust/allowed-signers.ts";
import { dearmour } from "../../lib/trust/openpgp.ts";
import { splitSignedCommit, verifyReceipt } from "../../lib/trust/receipt.ts";
import { BadSignature } from "../../lib/trust/ssh-wire.ts";
import { verifySshSignature } from "../../lib/trust/sshsig.ts";
import { plainFile } from "../../lib/workflow/manifest.ts";
import { matchesList } from "../../lib/workflow/people.ts";
import { publicKeyOf } from "../support/people.ts";
import { repoAt } from "../support/repo.ts";
import { certify, keygenSigns, MESSAGE, openKey } from "./keygen.ts";
import { armour, softwareKey, TOUCH, unarmour } from "./software-key.ts";

const settings = {
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: Number(process.env.FUZZ_RUNS ?? 400),
};
const TOKENS = [
  "\n",
  "\n ",
  "\n\n",
  "\0\0\0\0",
  "\xff\xff\xff\xff",
  '"',
  ",",
  " ",
  "=",
  "gpgsig ",
  "committer ",
  "\\u0000",
  "{",
  "[",
  '"__proto__":{},',
];

/** A few overwrites, insertions and deletions. */
function damaged(original) {
  const inserted = fc.oneof(
    fc.uint8Array({ maxLength: 4 }).map((bytes) => Buffer.from(bytes)),
    fc.constantFrom(...TOKENS).map((token) => Buffer.from(token, "latin1")),
  );
  const edit = fc.tuple(
    fc.noBias(fc.nat(original.length)),
    inserted,
    fc.constantFrom("overwrite", "overwrite", 0, 1, 40, 9999),
  );
  return fc
    .array(edit, { minLength: 1, maxLength: 3 })
    .map((edits) =>
      edits.reduce(
        (bytes, [at, added, removed]) =>
          Buffer.concat([
            bytes.subarray(0, at),
            added,
            bytes.subarray(at + (removed === "overwrite" ? added.length : removed)),
          ]),
        original,
      ),
    );
}

async function orRefused(attempt) {
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof BadSignature)) throw error;
  }
}

const fuzz = (original, check) =>
  fc.assert(fc.asyncProperty(damaged(Buffer.from(original)), check), settings);

test.each([
  ["Ed25519", () => keygenSigns(openKey("ada"))],
  ["ECDSA", () => keygenSigns(openKey("ada", "ecdsa", 256))],
  ["RSA", () => keygenSigns(openKey("ada", "rsa", 2048))],
  ["FIDO", () => softwareKey("ada").sign(MESSAGE, TOUCH)],
  ["certificate", () => keygenSigns(certify(openKey("ada"), openKey("authority"), "-n", "ada"))],
])("a damaged %s signature", async (_, sign) => {
  const armoured = sign();
  const original = verifySshSignature(armoured, MESSAGE, "git");
  const check = async (text) =>
    expect((await orRefused(() => verifySshSignature(text, MESSAGE, "git"))) ?? original).toEqual(
      original,
    );
  await fuzz(unarmour(armoured), async (blob) => void (await check(armour(blob))));
  await fuzz(armoured, async (text) => void (await check(text.toString())));
});

test("a damaged line of the signers is a signer or a problem, never nothing", async () => {
  const options = 'cert-authority,namespaces="git",valid-before="20300101Z"';
  await fuzz(
    `*@example.com ${options} ${publicKeyOf(openKey("ada", "ecdsa", 256))} note\n`,
    async (bytes) => {
      const lines = bytes
        .toString()
        .split("\n")
        .filter((line) => line.trim() && !line.trim().startsWith("#"));
      const { signers, problems } = parseAllowedSigners(bytes.toString());
      expect(signers.length + problems.length).toBe(lines.length);
      for (const { key } of signers) expect(bytes.toString()).toContain(key.slice(0, -4));
    },
  );
});

test("a damaged signed commit, statement or receipt approves nothing else", async () => {
  const repo = repoAt("initialised");
  const [statementFile, receiptFile] = repo
    .git("ls-files", ".skill/archive/policy/*/approvals/*")
    .split("\n");
  const folder = statementFile.replace(/\/approvals.*/, "");
  const files = {
    "approvals/a.json": repo.read(statementFile),
    "approvals/a.receipt.json": repo.read(receiptFile),
  };

  await withReader(repo.top, "fresh", async (reader) => {
    const read = async (edited) => {
      const blobs = Object.entries({ ...files, ...edited }).map(([path, text]) => [
        path,
        plainFile(reader.objects.add("blob", text)),
      ]);
      return (await readSigned(reader, folder, await editTree(reader.objects, undefined, blobs)))
        .approvals[0];
    };
    const original = await read({});
    expect(original.signature).toBeDefined();
    for (const [file, text] of Object.entries(files)) {
      await fuzz(text, async (bytes) => {
        const { signature, statement, problem } = await read({ [file]: bytes });
        if (signature)
          expect([signature, statement]).toEqual([original.signature, original.statement]);
        else expect(problem).toMatch(/\w/);
      });
    }

    const commit = Buffer.from(JSON.parse(files["approvals/a.receipt.json"]).commit, "base64");
    await fuzz(commit, async (bytes) => {
      if (
        await orRefused(() => verifyReceipt({ commit: bytes.toString("base64") }, original.digest))
      )
        expect(splitSignedCommit(bytes).payload).toEqual(splitSignedCommit(commit).payload);
    });
  });
});

test("input that is built to make a parser backtrack is refused like any other", async () => {
  expect(dearmour("-----BEGIN PGP PUBLIC KEY BLOCK-----\n".repeat(200_000))).toHaveLength(0);
  expect(parseAllowedSigners(`${'a" '.repeat(5000)}\n`.repeat(50)).problems).toHaveLength(50);
  expect(matchesList([`${"*a".repeat(200)}b`], "a".repeat(500))).toBe(false);
  const commit = Buffer.from(`tree x\ngpgsig ${"\n ".repeat(300_000)}\n\n`).toString("base64");
  await expect(verifyReceipt({ commit }, "")).rejects.toThrow(BadSignature);
  expect(() =>
    verifySshSignature(`-----BEGIN SSH SIGNATURE-----\n${"A\n".repeat(300_000)}`, MESSAGE, "git"),
  ).toThrow(BadSignature);
});
