import { isatty } from "node:tty";

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Style = keyof typeof CODES;

/** What stdout or stderr can show. A pipe has no edges, so nothing sent to one is wrapped or paged. */
export interface Terminal {
  columns: number;
  rows: number;
  /** Whether a line can be redrawn. */
  live: boolean;
  paint(style: Style | undefined, text: string): string;
}

export function terminalAt(fd: 1 | 2): Terminal {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const name = fd === 1 ? "stdout" : "stderr";
  const stream = isatty(fd) ? process[name] : undefined;
  const live = stream !== undefined && TERM !== "dumb";
  const colour = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : live);
  return {
    columns: stream ? stream.columns || 80 : Infinity,
    rows: stream ? stream.rows || 24 : Infinity,
    live,
    paint: (style, text) =>
      colour && style && text ? `\x1b[${CODES[style]}m${text}\x1b[0m` : text,
  };
}
