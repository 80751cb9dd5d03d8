import { questionLines } from "../../report/text/next.ts";
import { printAside } from "../../report/text/print.ts";
import { plainLines, quote } from "../../report/text/quote.ts";
import { terminalAt } from "../../report/text/terminal.ts";
import type { Question } from "../../workflow/artifacts.ts";
import { ask } from "./terminal-person.ts";

/** Shows a question and reads its answer, which is empty if the person gives none. */
export async function askQuestion(question: Question): Promise<string> {
  const { options = [] } = question;
  // Where the options hold numbers themselves, "2" could mean either.
  const isNumbered = options.length > 0 && !options.some((option) => /^\d/.test(option));
  const lines = questionLines(question, isNumbered).join("\n");
  printAside(quote(plainLines(lines), terminalAt(2)).join("\n"));
  const prompt = isNumbered ? "Your answer, or an option's number" : "Your answer";
  const typed = await ask(`${prompt} (Enter leaves it waiting):`);
  const picked = isNumbered && /^\d+$/.test(typed) ? options[Number(typed) - 1] : undefined;
  return picked ?? typed;
}
