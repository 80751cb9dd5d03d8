import { h } from "preact";
import { renderToString } from "preact-render-to-string";
import type { Page } from "../page/page.ts";
import { ReportDocument } from "./html/report.tsx";
import { spelledOutJson } from "./html/spelled-out.ts";

/** One file with no script, which asks for nothing from anywhere. `style` is html/report.css, bundled. */
export function html(page: Page, style: string): string {
  const shown: Page = JSON.parse(spelledOutJson(page));
  return `<!doctype html>\n${renderToString(h(ReportDocument, { page: shown, style }))}`;
}
