import type { Objects } from "../../git/objects.ts";
import { isRegularFile, oidOf } from "../../workflow/manifest.ts";
import { LIMITS } from "../parse/limits.ts";
import { failed, type Parsed } from "../parse/parsed.ts";
import type { Blob } from "../parse/text.ts";
import type { Memo } from "./memo.ts";

/** Where files are read from: git's objects, never the work tree. */
export interface Source {
  objects: Objects;
  memo: Memo;
}

/** Parses a file once for each content. `kind` names the parser and whatever else its result depends on. */
export function parseEntry<T>(
  { objects, memo }: Source,
  kind: string,
  entry: string,
  parse: (blob: Blob) => Promise<Parsed<T>>,
  mostBytes = LIMITS.jsonBytes,
): Promise<Parsed<T>> {
  if (!isRegularFile(entry)) return Promise.resolve(failed("it is not a regular file"));
  return memo.get(`${oidOf(entry)}-${kind}`, async () =>
    parse(await objects.require(oidOf(entry), mostBytes)),
  );
}
