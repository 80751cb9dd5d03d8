// What githooks/pre-receive calls. An exception exits 3, which refuses the push.

import { text } from "node:stream/consumers";
import { isAboutCode } from "../judge/commit.ts";
import { guardServer } from "../ops/guard/server.ts";
import { printAside, printRefusal } from "../report/text/print.ts";
import { formatNotices } from "../report/text/screen.ts";
import { spellPlainly } from "../runnable.ts";

const WITHOUT_KEY =
  "If you have no approval key, push to another branch and ask a signer to vouch for it.";

export async function hook(): Promise<number> {
  spellPlainly();
  const pushes = (await text(process.stdin))
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [old = "", tip = "", ref = ""] = line.split(" ");
      return { ref, old, new: tip };
    });
  const { findings, tolerated } = await guardServer(process.cwd(), pushes);
  if (findings.length > 0) {
    const advice = findings.every(isAboutCode) ? ` ${WITHOUT_KEY}` : "";
    const note = `No branch has moved.${advice}`;
    printRefusal({ refused: "the server cannot accept this push", findings, note });
    return 1;
  }
  if (tolerated.length > 0) printAside(formatNotices(tolerated.map(({ message }) => message)));
  return 0;
}
