import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { streamSSE } from "hono/streaming";
import { getMimeType } from "hono/utils/mime";
import { errorMessage, UsageError } from "../../errors.ts";
import { spelledOutJson } from "../../report/formats/html/spelled-out.ts";
import { printable } from "../../report/text/printable.ts";
import { assets } from "../assets.ts";
import type { Desk } from "./desk.ts";
import { agentsFileHeaders, isSecret, onlyOwnHost, onlyOwnPage, pagePolicy } from "./guard.ts";
import { sourceOf } from "./preview-source.ts";
import { bodyOf, notesEditIn, replyIn } from "./requests.ts";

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

export function found<T>(thing: T | undefined): T {
  if (thing === undefined) throw new HTTPException(404, { message: "That is no longer here." });
  return thing;
}

function file(context: Context, name: string, content: string | Buffer, headers = {}) {
  const type = getMimeType(name.toLowerCase()) ?? "text/plain; charset=utf-8";
  return context.body(content as string, 200, { "Content-Type": type, ...headers });
}

/** For JSON that `spelledOutJson` has made. */
export const json = (context: Context, text: string) => file(context, "data.json", text);

export function routes(desk: Desk, more = new Hono()): Hono {
  const origin = () => desk.origin;
  return new Hono()
    .use(onlyOwnHost(origin))
    .get("/enter/:ticket", (context) =>
      desk.redeem(context.req.param("ticket"))
        ? context.redirect(`/${desk.secret}/`)
        : context.notFound(),
    )
    .get("/previews/:pass/:name{.+}", (context) => preview(desk, context))
    .use("/:secret/*", onlyOwnPage(origin, desk.secret))
    .get("/:secret/", (context) =>
      context.html(shell(), 200, { "Content-Security-Policy": pagePolicy(desk.address) }),
    )
    .route("/:secret", pageRoutes(desk))
    .route("/:secret/sittings/:id", sittingRoutes(desk))
    .route("/:secret", more)
    .onError((error, context) => {
      const status = error instanceof UsageError ? 400 : 500;
      return context.text(
        printable(errorMessage(error)),
        error instanceof HTTPException ? error.status : status,
      );
    });
}

async function preview({ sittings, origin }: Desk, context: Context) {
  const { pass, name = "" } = context.req.param();
  const sitting = found([...sittings.values()].find((one) => isSecret(pass, one.exhibits.pass)));
  const content = found(await sitting.exhibits.preview(name));
  // A frame with no origin needs this for its fonts and modules.
  context.header("Access-Control-Allow-Origin", "*");
  const headers = agentsFileHeaders(`${origin}/previews/${pass}/`);
  return isReadAsText(context, name)
    ? file(context, "preview.txt", printable(content.toString()), headers)
    : file(context, name, content, headers);
}

/** A script or a style sheet is text to the person, but must reach the preview that loads it as it is. */
function isReadAsText({ req }: Context, name: string): boolean {
  const type = getMimeType(name.toLowerCase()) ?? "text/plain";
  const isOpened = ["iframe", "document"].includes(req.header("Sec-Fetch-Dest") ?? "document");
  return isOpened && /^text\/(?!html)|json/.test(type);
}

function pageRoutes({ board, noteBooks }: Desk): Hono {
  return new Hono()
    .get("/painters.js", (context) => file(context, "painters.js", assets.painters))
    .get("/icon.svg", (context) => file(context, "icon.svg", ICON))
    .post("/notes/:change", async (context) => {
      found(noteBooks.get(context.req.param("change"))).edit(notesEditIn(await bodyOf(context)));
      return context.json({});
    })
    .get("/events", (context) =>
      streamSSE(context, async (stream) => {
        let written = Promise.resolve();
        const stop = board.listen((data) => {
          written = written.then(() => stream.writeSSE({ data }));
        });
        await Promise.race([board.closed, new Promise<void>((resolve) => stream.onAbort(resolve))]);
        stop();
        await written;
      }),
    );
}

function sittingRoutes({ sittings }: Desk): Hono {
  const sittingOf = ({ req }: Context) => found(sittings.get(req.param("id") ?? ""));
  const blobOf = async (context: Context) =>
    found(await sittingOf(context).exhibits.blob(context.req.param("oid") ?? ""));
  return new Hono()
    .get("/code/:code", (context) =>
      json(context, found(sittingOf(context).exhibits.filesAsJson(context.req.param("code")))),
    )
    .get("/texts/:oid", async (context) =>
      json(context, spelledOutJson({ patch: (await blobOf(context)).toString() })),
    )
    .get("/sources/:name{.+}", async (context) => {
      const markup = found(await sittingOf(context).exhibits.preview(context.req.param("name")));
      return context.json(sourceOf(markup.toString()));
    })
    .get("/images/:oid/:name", async (context) =>
      file(context, context.req.param("name"), await blobOf(context), agentsFileHeaders()),
    )
    .post("/steps/:step", async (context) => {
      const reply = replyIn(await bodyOf(context));
      const isTaken = sittingOf(context).reply(Number(context.req.param("step")), reply);
      return isTaken ? context.json({}) : context.text("That has been answered already.", 409);
    });
}
