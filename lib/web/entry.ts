// What the commands may ask of this edge. They reach it through lib/cli/web.ts.
import { html as render } from "../report/formats/html.ts";
import type { Page } from "../report/page/page.ts";
import { assets } from "./assets.ts";

export { serveInbox } from "./server/inbox.ts";
export { decideInPage, touchInPage } from "./server/one-decision.ts";

export const html = (page: Page) => render(page, assets.reportStyle);
