import { LIMITS } from "./limits.ts";
import { type Document, failed, lineAt, type Parsed } from "./parsed.ts";

export function formatJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

export function nestsTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth >= LIMITS.nesting || Object.values(value).some((inner) => nestsTooDeep(inner, depth + 1));
}

export const TOO_DEEP = `it nests deeper than the limit of ${LIMITS.nesting} levels`;

export async function parseJson(text: string): Promise<Parsed<Document>> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return (await findFault(text)) ?? failed("it is not valid JSON");
  }
  if (nestsTooDeep(value)) return failed(TOO_DEEP);
  // JSON.parse lets the last of two equal keys win. Text that we would write ourselves cannot have any.
  const fault = formatJson(value) === text ? undefined : await findFault(text);
  return fault ?? { value: { value, lineOf: (place) => lineOf(text, place) } };
}

async function findFault(text: string): Promise<Parsed<never> | undefined> {
  const { printParseErrorCode, visit } = await import("jsonc-parser");
  const keys: Set<string>[] = [];
  let fault: Parsed<never> | undefined;
  const stop = (problem: string, offset: number) => {
    fault = failed(problem, lineAt(text, offset));
    throw fault;
  };
  const enter = (offset: number) => {
    if (keys.push(new Set()) > LIMITS.nesting) stop(TOO_DEEP, offset);
  };
  try {
    visit(text, {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: () => keys.pop(),
      onArrayEnd: () => keys.pop(),
      onObjectProperty(key, offset) {
        if (keys.at(-1)?.has(key)) stop(`duplicate key "${key}"`, offset);
        keys.at(-1)?.add(key);
      },
      onComment: (offset) => stop("JSON allows no comments", offset),
      onError(code, offset, length) {
        const found = text.slice(offset, offset + Math.min(length, 30));
        if (/^[\]}]/.test(found) && text.slice(0, offset).trimEnd().endsWith(","))
          stop("JSON allows no trailing comma", offset);
        const words = printParseErrorCode(code)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase();
        stop(`not valid JSON: ${words}, found ${found ? `"${found}"` : "the end of the file"}`, offset);
      },
    });
  } catch (error) {
    if (error !== fault) throw error;
  }
  return fault;
}

async function lineOf(text: string, place: (string | number)[]): Promise<number | undefined> {
  const { findNodeAtLocation, parseTree } = await import("jsonc-parser");
  const tree = parseTree(text);
  const node = tree && findNodeAtLocation(tree, place);
  return node && lineAt(text, node.offset);
}
