/** The command line was wrong. Exit 2. */
export class UsageError extends Error {}

/** Something needed for a verdict is missing or broken. Exit 3. The message says what to do. */
export class Undecided extends Error {}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
