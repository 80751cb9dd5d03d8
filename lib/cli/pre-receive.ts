// What githooks/pre-receive calls. An exception exits 3, which refuses the push.
import { text } from "node:stream/consumers";
import { guardServer } from "../ops/guard-server.ts";
import { printAside, printRefusal } from "./print.ts";
import { formatNotices } from "./screen.ts";

export async function hook(): Promise<number> {
  const pushes = (await text(process.stdin))
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [old = "", tip = "", ref = ""] = line.split(" ");
      return { ref, old, new: tip };
    });
  const { findings, tolerated } = await guardServer(process.cwd(), pushes);
  if (findings.length > 0) {
    printRefusal({ refused: "the server cannot accept this push", findings, note: "No branch has moved." });
    return 1;
  }
  if (tolerated.length > 0) printAside(formatNotices(tolerated.map(({ message }) => message)));
  return 0;
}
