import { failed, lineAt, type Parsed } from "./parsed.ts";

export interface Blob {
  size: number;
  body: Uint8Array;
}

/** A file's text, without a byte order mark and with LF line ends. */
export function decodeText({ size, body }: Blob, mostBytes: number): Parsed<string> {
  if (size > mostBytes) return failed(`it is larger than the limit of ${mostBytes >> 10} KiB`);
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(body).replace(/\r\n?/g, "\n");
  } catch {
    return failed("it is not UTF-8 text; save it as UTF-8");
  }
  if (text.includes("\0")) return failed("it is not UTF-8 text; save it as UTF-8");
  const marker = /^(?:<{7}|>{7})(?: |$)/m.exec(text);
  return marker
    ? failed("it holds a merge conflict marker", lineAt(text, marker.index))
    : { value: text };
}
