import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import type { Router } from "router";
import { spelledOutJson } from "../../report/formats/html/spelled-out.ts";
import { printable } from "../../report/text/printable.ts";
import { assets } from "../assets.ts";
import {
  failure,
  file,
  found,
  get,
  json,
  madeJson,
  newRouter,
  plain,
  post,
  send,
} from "./answers.ts";
import type { Board } from "./board.ts";
import type { Desk } from "./desk.ts";
import { agentsFileHeaders, isSecret, onlyOwnHost, onlyOwnPage, pagePolicy } from "./guard.ts";
import { sourceOf } from "./preview-source.ts";
import { notesEditIn, replyIn } from "./requests.ts";

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="M8 .5 15.5 8 8 15.5 .5 8z" fill="#2b59d1"/><path d="m5 8 2.2 2.2L11 6.4" fill="none" stroke="#fff" stroke-width="1.6"/></svg>`;

/** The script and the style come with it: a second request would wait while the server reads the code. */
const shell = () => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>git-skill</title>
<link rel="icon" href="icon.svg">
<style>${assets.style}</style>
<script type="module">${assets.script}</script>
</html>`;

/** Any other preview is text to the person who opens it. */
const DRAWN = /\.(html?|png|jpe?g|jfif|gif|webp|avif|ico|svg|bmp|pdf|mp3|mp4|webm|ogg|wav)$/i;

export function routes(desk: Desk, more: Router[] = []): RequestListener {
  const origin = () => desk.origin;
  const policy = () => ({ "Content-Security-Policy": pagePolicy(desk.address) });
  const router = newRouter()
    .use(get("/enter/:ticket", ({ ticket }) => enter(desk, ticket)))
    .use(
      get("/previews/:pass/*name", ({ pass, name }, request) =>
        preview(desk, request, pass, name.join("/")),
      ),
    )
    .use("/:secret", onlyOwnPage(origin, desk.secret))
    .use(get("/:secret/", () => file("page.html", shell(), policy())))
    .use("/:secret", pageRoutes(desk).concat(more))
    .use("/:secret/sittings", sittingRoutes(desk));
  return onlyOwnHost(origin, (request, response) =>
    router(request, response, (error) => send(response, failure(error ?? undefined))),
  );
}

function enter(desk: Desk, ticket: string) {
  if (!desk.redeem(ticket)) return failure();
  return { ...plain("", 302), headers: { Location: `/${desk.secret}/` } };
}

async function preview(desk: Desk, request: IncomingMessage, pass: string, name: string) {
  const sittings = [...desk.sittings.values()];
  const sitting = found(sittings.find((one) => isSecret(pass, one.exhibits.pass)));
  const content = found(await sitting.exhibits.preview(name));
  const headers = {
    ...agentsFileHeaders(`${desk.origin}/previews/${pass}/`),
    // A frame with no origin needs this for its fonts and modules.
    "Access-Control-Allow-Origin": "*",
  };
  return isReadAsText(request, name)
    ? file("preview.txt", printable(content.toString()), headers)
    : file(name, content, headers);
}

/** A script or a style sheet is text to the person, but must reach the preview that loads it as it is. */
function isReadAsText({ headers }: IncomingMessage, name: string): boolean {
  const isOpened = ["iframe", "document"].includes(headers["sec-fetch-dest"] ?? "document");
  return isOpened && !DRAWN.test(name);
}

function pageRoutes({ board, noteBooks }: Desk): Router[] {
  return [
    newRouter().get("/events", (_, response) => streamEvents(board, response)),
    get("/painters.js", () => file("painters.js", assets.painters)),
    get("/icon.svg", () => file("icon.svg", ICON)),
    post("/notes/:change", ({ change }, body) => {
      found(noteBooks.get(change)).edit(notesEditIn(body));
      return json({});
    }),
  ];
}

/** Each message is JSON, and so one line. */
function streamEvents(board: Board, response: ServerResponse): void {
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  const stop = board.listen({
    tell: (message) => response.write(`data: ${message}\n\n`),
    end: () => response.end(),
  });
  response.once("close", stop);
}

function sittingRoutes({ sittings }: Desk): Router[] {
  const exhibitsOf = (id: string) => found(sittings.get(id)).exhibits;
  const blobOf = async (id: string, oid: string) => found(await exhibitsOf(id).blob(oid));
  return [
    get("/:id/code/:code", ({ id, code }) => madeJson(found(exhibitsOf(id).filesAsJson(code)))),
    get("/:id/texts/:oid", async ({ id, oid }) => {
      const text = await blobOf(id, oid);
      return madeJson(spelledOutJson({ patch: text.toString() }));
    }),
    get("/:id/sources/*name", async ({ id, name }) => {
      const markup = found(await exhibitsOf(id).preview(name.join("/")));
      return json(sourceOf(markup.toString()));
    }),
    get("/:id/images/:oid/:name", async ({ id, oid, name }) =>
      file(name, await blobOf(id, oid), agentsFileHeaders()),
    ),
    post("/:id/steps/:step", ({ id, step }, body) => {
      const isTaken = found(sittings.get(id)).reply(Number(step), replyIn(body));
      return isTaken ? json({}) : plain("That has been answered already.", 409);
    }),
  ];
}
