import { APPROVAL_COMMITTER, type Signature } from "../workflow/approval.ts";
import { digestOfBytes } from "../workflow/digest.ts";
import type { Receipt } from "../workflow/generated/receipt.ts";
import { BadSignature } from "./ssh-wire.ts";
import { verifySshSignature } from "./sshsig.ts";

/** A signed commit's bytes, kept in a file because rebase, squash and cherry-pick drop signatures. */
export type { Receipt };

export const statementTrailer = (digest: string) => `Statement: ${digest}`;

/** Splits a commit object into its signature and what that signs. */
export function splitSignedCommit(commit: Buffer) {
  const text = commit.toString("latin1");
  const end = text.indexOf("\n\n");
  const headers = text.slice(0, Math.max(end, 0)).split(/\n(?! )/);
  const isSignature = (header: string) => /^gpgsig(-sha256)? /.test(header);
  const [signature, ...otherSignatures] = headers.filter(isSignature);
  const [committer, ...otherCommitters] = headers.filter((header) =>
    header.startsWith("committer "),
  );
  if (!signature) throw new BadSignature("its receipt holds no signed commit");
  const [, name, time] =
    /^committer ([^<>\n]*) <[^<>\n]*> (\d{1,15}) [+-]\d{4}$/.exec(committer ?? "") ?? [];
  if (otherSignatures.length + otherCommitters.length > 0 || !time || !text.startsWith("tree ")) {
    throw new BadSignature("its receipt holds a malformed commit");
  }
  return {
    signature: `${signature.slice(signature.indexOf(" ") + 1).replaceAll("\n ", "\n")}\n`,
    payload: Buffer.from(
      headers.filter((header) => !isSignature(header)).join("\n") + text.slice(end),
      "latin1",
    ),
    committer: name,
    time: Number(time),
    message: text.slice(end + 2),
  };
}

/** Throws BadSignature unless the receipt is an approval commit that signs this statement. */
export async function verifyReceipt(
  receipt: Receipt,
  statementDigest: string,
): Promise<{ signature: Signature; digest: string }> {
  const commit = Buffer.from(receipt.commit, "base64");
  const { signature, payload, committer, time, message } = splitSignedCommit(commit);
  // With commit.gpgsign, a rebase or an amend signs whatever it replays, under the user's own name.
  if (committer !== APPROVAL_COMMITTER)
    throw new BadSignature("its commit was signed by git in passing, not by git-skill approve");
  if (!message.endsWith(`\n${statementTrailer(statementDigest)}\n`))
    throw new BadSignature("its receipt signs another statement");

  const digest = digestOfBytes(commit);
  if (!signature.startsWith("-----BEGIN PGP SIGNATURE-----")) {
    return { digest, signature: { ...verifySshSignature(signature, payload, "git"), time } };
  }
  const { verifyOpenpgpSignature } = await import("./openpgp.ts");
  return {
    digest,
    signature: await verifyOpenpgpSignature(
      signature,
      payload,
      Buffer.from(receipt.openpgp_key ?? "", "base64"),
      time,
    ),
  };
}
