// A route is a function from a request to an answer.
import type { IncomingMessage, ServerResponse } from "node:http";
import { mimes } from "mrmime";
import Router from "router";
import { errorMessage, UsageError } from "../../errors.ts";
import { printable } from "../../report/text/printable.ts";
import { bodyOf } from "./requests.ts";

export interface Answer {
  status?: number;
  type: string;
  body: string | Buffer;
  headers?: Record<string, string>;
}

/** The library lists only registered types. */
const TYPES: Record<string, string> = {
  ...mimes,
  cjs: "text/javascript",
  ico: "image/x-icon",
  jfif: "image/jpeg",
};

function typeOf(name: string): string {
  const extension = /\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? "";
  return (Object.hasOwn(TYPES, extension) && TYPES[extension]) || "text/plain";
}

export const file = (name: string, body: string | Buffer, headers = {}): Answer => ({
  type: typeOf(name),
  body,
  headers,
});

export const plain = (body: string, status = 200): Answer => ({ status, type: "text/plain", body });

/** For JSON that `spelledOutJson` has made. */
export const madeJson = (body: string): Answer => ({ type: "application/json", body });

export const json = (value: object) => madeJson(JSON.stringify(value));

export function send(
  response: ServerResponse,
  { status = 200, type, body, headers }: Answer,
): void {
  const contentType = type.startsWith("text/") ? `${type}; charset=utf-8` : type;
  response.writeHead(status, { "Content-Type": contentType, ...headers }).end(body);
}

export const newRouter = () => Router({ caseSensitive: true, strict: true });

export function get<Path extends string>(
  path: Path,
  answerTo: (
    params: Router.RouteParameters<Path>,
    request: IncomingMessage,
  ) => Answer | Promise<Answer>,
): Router.Router {
  return newRouter().get(path, async (request, response) =>
    send(response, await answerTo(request.params, request)),
  );
}

export function post<Path extends string>(
  path: Path,
  answerTo: (
    params: Router.RouteParameters<Path>,
    body: Record<string, unknown>,
  ) => Answer | Promise<Answer>,
): Router.Router {
  return newRouter().post(path, async (request, response) =>
    send(response, await answerTo(request.params, await bodyOf(request))),
  );
}

class Gone extends Error {
  constructor() {
    super("That is no longer here.");
  }
}

export function found<T>(thing: T | undefined): T {
  if (thing === undefined) throw new Gone();
  return thing;
}

export function failure(cause: unknown = new Gone()): Answer {
  const isBadRequest = cause instanceof UsageError || cause instanceof URIError;
  const status = isBadRequest ? 400 : 500;
  return plain(printable(errorMessage(cause)), cause instanceof Gone ? 404 : status);
}
