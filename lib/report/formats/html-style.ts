export const STYLE = `
:root {
  --page: #f5f6f8; --card: #fff; --inset: #f4f5f7; --line: #dde1e7; --ink: #1a202b; --quiet: #596273;
  --good: #146c3c; --good-wash: #e2f5e9; --bad: #b3232f; --bad-wash: #fdeaec; --waiting: #855400; --waiting-wash: #fff3d6;
  --accent: #2b59d1; --accent-wash: #e5ecfd;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0e1117; --card: #171b23; --inset: #1f242e; --line: #313846; --ink: #e5e9f0; --quiet: #9ba5b5;
    --good: #63d391; --good-wash: #15301f; --bad: #ff8f97; --bad-wash: #3b1b20; --waiting: #f0c05a; --waiting-wash: #352a10;
    --accent: #8aabff; --accent-wash: #1d2947;
  }
}
* { box-sizing: border-box; margin: 0; padding: 0; min-width: 0; }
body {
  max-width: 74rem; margin: auto; padding: 2rem 1.5rem 4rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif; overflow-wrap: anywhere;
}
ol, ul { list-style: none; }
code, pre, summary { font: 12.5px/1.55 var(--mono); }
code { padding: .1em .4em; border-radius: 4px; background: var(--inset); }
dd code { display: inline-block; margin-block: 1px; padding-block: 0; vertical-align: top; }
a { color: var(--accent); }
.good { --tone: var(--good); --wash: var(--good-wash); }
.bad { --tone: var(--bad); --wash: var(--bad-wash); }
.waiting { --tone: var(--waiting); --wash: var(--waiting-wash); }
.plain { --tone: var(--quiet); --wash: var(--inset); }
.aside, .note, dt, time, .legend { color: var(--quiet); }
.aside, time, .facts { font-size: 13px; }
p > .aside { margin-left: .3rem; }

header { display: grid; gap: .6rem; }
header code { padding: 0 .6rem 0 0; background: none; }
.brand { color: var(--quiet); font: 600 13px/1 var(--mono); }
h1 { font-size: 1.7rem; line-height: 1.2; letter-spacing: -.015em; }
.verdict, .notice { padding: .65rem 1rem; border-left: 4px solid var(--tone); border-radius: 6px; background: var(--wash); }
.verdict strong { margin-right: .5rem; color: var(--tone); font-size: 1.1rem; }
.notice { padding-block: .4rem; font-size: 14px; }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1rem; }

article { margin-top: 1.25rem; border: 1px solid var(--line); border-radius: 10px; background: var(--card); overflow: hidden; }
.title { display: flex; flex-wrap: wrap; align-items: center; gap: .3rem .75rem; padding: .9rem 1.4rem; }
h2 { font-size: 1.2rem; }
h3 { margin-bottom: .6rem; color: var(--quiet); font-size: 12px; letter-spacing: .06em; text-transform: uppercase; }
section { padding: 1rem 1.4rem; border-top: 1px solid var(--line); }
.columns { display: flex; }
.parts { flex: 1; }
.story { flex: 0 0 21rem; border-left: 1px solid var(--line); }
.badge {
  padding: .05rem .55rem; border-radius: 1rem; background: var(--wash); color: var(--tone);
  font-size: 12px; font-weight: 600; text-align: center; white-space: nowrap;
}

.items > li { display: flex; align-items: baseline; gap: .65rem; margin-top: .6rem; }
.items > li > .badge { flex: none; min-width: 4.6rem; }
.items > li > div { flex: 1; overflow: hidden; }
.facts { display: grid; grid-template-columns: 6.2rem 1fr; gap: .15rem .6rem; margin-top: .2rem; }
header .facts { grid-template-columns: auto 1fr; }
.prose { display: grid; grid-template-columns: 6.5rem 1fr; gap: .65rem; margin-top: .35rem; }
.prose dd { white-space: pre-wrap; overflow: hidden; }

details { margin-top: .6rem; border: 1px solid var(--line); border-radius: 6px; overflow: hidden; }
summary { padding: .4rem .75rem; background: var(--inset); cursor: pointer; }
details > .note { padding: .4rem .75rem; font-size: 13px; }
pre { padding: .5rem .75rem; white-space: pre-wrap; tab-size: 4; }
.size { float: right; margin-left: 1rem; }
ins, del { text-decoration: none; color: var(--good); }
del { color: var(--bad); }
.diff { padding: 0; }
.diff span { display: block; padding: 0 .75rem 0 calc(.75rem + 2ch); text-indent: -2ch; }
.diff .added { background: var(--good-wash); }
.diff .removed { background: var(--bad-wash); }
.diff .hunk { background: var(--accent-wash); color: var(--quiet); }

.workflow { display: flex; flex-wrap: wrap; row-gap: 1rem; padding-top: .4rem; }
.workflow li { --tone: var(--line); position: relative; flex: 1 0 6.5rem; color: var(--quiet); font-size: 12.5px; line-height: 1.3; text-align: center; }
.workflow li:not(.end)::before { content: ""; position: absolute; top: 8px; left: 50%; width: 100%; height: 2px; background: var(--line); }
.workflow li.done::before { background: var(--good); }
.workflow span { display: block; padding: .6rem .3rem 0; }
i { position: relative; display: inline-block; width: 10px; height: 10px; border: 2px solid var(--tone, var(--quiet)); border-radius: 50%; background: var(--card); }
.workflow i { display: block; width: 18px; height: 18px; margin: auto; }
.gate i, i.gate { border-radius: 1px; transform: rotate(45deg) scale(.92); }
.workflow .done { --tone: var(--good); }
.workflow .current { --tone: var(--accent); --wash: var(--accent-wash); color: var(--tone); font-weight: 700; }
.workflow .current.end { --tone: var(--good); --wash: var(--good-wash); }
.done i, .current i { background: var(--tone); }
.current i { box-shadow: 0 0 0 3px var(--card), 0 0 0 5px var(--tone); }
.legend { margin-top: .5rem; font-size: 12px; text-align: right; }
.legend i { margin: 0 .15rem 0 .8rem; }

.timeline li { position: relative; margin-left: 5px; padding: 0 0 .65rem 1.1rem; border-left: 2px solid var(--line); font-size: 13.5px; }
.timeline li:last-child { border-color: transparent; }
.timeline li::before { content: ""; position: absolute; top: 5px; left: -6px; width: 10px; height: 10px; border-radius: 50%; background: var(--tone); box-shadow: 0 0 0 3px var(--card); }
.timeline .plain::before { background: var(--line); }
.timeline li:not(.plain) p:first-of-type { font-weight: 600; }
time { display: block; font-size: 12px; line-height: 20px; }

@media (max-width: 62rem) {
  .columns { display: block; }
  .story { border-left: 0; }
  .workflow { display: block; }
  .workflow li { display: flex; align-items: center; gap: .8rem; height: 2rem; font-size: 14px; text-align: left; }
  .workflow li:not(.end)::before { top: 50%; left: 8px; width: 2px; height: 100%; }
  .workflow i { flex: none; margin: 0; }
  .workflow span { padding: 0; }
}
@media (max-width: 36rem) {
  body { padding: 1.25rem .6rem 2rem; }
  section, .title { padding-inline: .9rem; }
  .prose, article .facts { display: block; }
  .facts dd { margin-bottom: .25rem; }
  .items > li { display: block; margin-top: .9rem; }
  .items .items { padding-left: .8rem; border-left: 2px solid var(--line); }
  .verdict span { display: block; }
  .prose dt { font-size: 13px; }
}
`;
