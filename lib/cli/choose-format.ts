import { UsageError } from "../errors.ts";
import type { Invocation } from "./command.ts";

/** The value of `--format`, if one was given. */
export function chosenFormat<T extends string>(
  { value }: Invocation,
  formats: readonly T[],
): T | undefined {
  const written = value("format");
  const format = formats.find((one) => one === written);
  if (written !== undefined && !format)
    throw new UsageError(`"${written}" is not a format. Use one of: ${formats.join(", ")}.`);
  return format;
}
