/** An argument, or a blank for the reader to fill in, which is printed as it stands. */
export type Word = string | { blank: string };

export const PROGRAM = "git-skill";
export const blank = (name: string): Word => ({ blank: `<${name}>` });
export const WHY: Word = { blank: '"<why>"' };

/** A command that we suggest. It stays a list of arguments until it is printed. */
export class CommandLine {
  constructor(
    readonly program: string,
    readonly args: readonly Word[],
  ) {}

  with(...more: Word[]): CommandLine {
    return new CommandLine(this.program, [...this.args, ...more]);
  }

  /** Whether this is the other command, perhaps with more arguments. */
  extends(other: CommandLine): boolean {
    const sameStart = other.args.every((word, at) => quoted(word) === quoted(this.args[at] ?? ""));
    return this.program === other.program && sameStart;
  }

  /** For a POSIX shell. `program` is the way to start it, already quoted. */
  toString(program = this.program): string {
    return [program, ...this.args.map(quoted)].join(" ");
  }

  toJSON(): string {
    return this.toString();
  }
}

export const skill = (...args: Word[]) => new CommandLine(PROGRAM, args);
export const git = (...args: Word[]) => new CommandLine("git", args);

const quoted = (word: Word) => (typeof word === "string" ? shellWord(word) : word.blank);

/** Quotes one word for a POSIX shell, so that a printed command can be pasted whatever it names. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
