import { questionLines } from "../../report/text/next.ts";
import { printAside } from "../../report/text/print.ts";
import { plainLines, quote } from "../../report/text/quote.ts";
import { terminalAt } from "../../report/text/terminal.ts";
import { numberedOptions, type Question } from "../../workflow/artifacts.ts";
import { ask } from "./terminal-person.ts";

/** Shows a question and reads its answer, which is empty if the person gives none. */
export async function askQuestion(question: Question): Promise<string> {
  const isNumbered = numberedOptions(question).length > 0;
  const lines = questionLines(question, isNumbered).join("\n");
  printAside(quote(plainLines(lines), terminalAt(2)).join("\n"));
  const prompt = isNumbered ? "Your answer, or an option's number" : "Your answer";
  return ask(`${prompt} (Enter leaves it waiting):`);
}
