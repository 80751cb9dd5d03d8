// What the commands may ask of this edge. They reach it through lib/cli/web.ts.

export { html } from "../report/formats/html.ts";
