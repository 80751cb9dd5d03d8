import type { Card, Page, Part } from "../../page/page.ts";
import { Blocks, Facts, Pill } from "./blocks.tsx";

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/** A part is laid out after its first block. */
const LAYOUTS: Record<string, string> = { timeline: "story", workflow: "drawing" };
const layoutOf = ({ blocks }: Part) => LAYOUTS[blocks[0]?.kind ?? ""] ?? "part";

export function ReportDocument({ page, style }: { page: Page; style: string }) {
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content={POLICY} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="color-scheme" content="light dark" />
        <title>{page.title}</title>
        <style dangerouslySetInnerHTML={{ __html: style }} />
      </head>
      <body>
        <main class="sheet">
          <p class="brand">git-skill</p>
          <Report page={page} />
        </main>
      </body>
    </html>
  );
}

export function Report({ page }: { page: Page }) {
  const { title, verdict, headline, facts, notices, cards } = page;
  return (
    <div class="report">
      <header>
        <h1>{title}</h1>
        <p class={`verdict ${verdict.tone}`}>
          <strong>{verdict.label}</strong> <span>{headline}</span>
        </p>
        <Notices notices={notices} />
        <Facts facts={facts} />
        {cards.length > 2 && (
          <nav aria-label="Contents">
            {cards.map((card, index) => (
              <a href={`#card-${index}`}>{card.title}</a>
            ))}
          </nav>
        )}
      </header>
      {cards.map(cardOf)}
    </div>
  );
}

export const Notices = ({ notices }: { notices: string[] }) => (
  <>
    {notices.map((notice) => (
      <p class="notice waiting">{notice}</p>
    ))}
  </>
);

function cardOf({ title, aside, badge, parts }: Card, index: number) {
  const laidOut = (layout: string) =>
    parts
      .filter((part) => layoutOf(part) === layout)
      .map(({ title: heading, blocks }) => (
        <section class={layout}>
          {heading && <h3>{heading}</h3>}
          <Blocks blocks={blocks} />
        </section>
      ));
  return (
    <article class="card" id={`card-${index}`}>
      <div class="title">
        <h2>{title}</h2>
        {badge && <Pill {...badge} />}
        <span class="aside">{aside}</span>
      </div>
      {laidOut("drawing")}
      <div class="columns">
        <div class="parts">{laidOut("part")}</div>
        {laidOut("story")}
      </div>
    </article>
  );
}
