import { UsageError } from "../../errors.ts";
import { isPlaceholder } from "../../workflow/trace/placeholders.ts";

/** For the words that a command records. */
export function refusePlaceholder(text: string | undefined, repair: string): void {
  if (isPlaceholder(text)) throw new UsageError(`"${text.trim()}" is a placeholder. ${repair}`);
}
