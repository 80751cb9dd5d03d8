import { useState } from "preact/hooks";
import { Report } from "../../../report/formats/html/report.tsx";
import type { Page } from "../../../report/page/page.ts";
import { get, useLoaded } from "../api.ts";
import { labels } from "../labels.ts";
import { Pending } from "../pending.tsx";
import { linkTo } from "../route.ts";

const MOST_LISTED = 200;

export function FinishedList({ place }: { place: string }) {
  const [sought, setSought] = useState("");
  const { value, error } = useLoaded(place, () =>
    get<{ id: string; name: string }[]>(`places/${place}/finished`),
  );
  if (!value) return <Pending error={error} />;
  const matching = value.filter(({ id }) => id.toLowerCase().includes(sought.toLowerCase()));
  return (
    <div class="sheet home">
      <h1>{labels.finished}</h1>
      <input
        type="search"
        aria-label={labels.findChange}
        placeholder={labels.findChange}
        onInput={({ currentTarget }) => setSought(currentTarget.value)}
      />
      {matching.length === 0 && <p class="empty">{labels.none}</p>}
      <ul class="card finished">
        {matching.slice(0, MOST_LISTED).map(({ id, name }) => (
          <li key={id}>
            <a href={linkTo("report", place, id)}>
              {name} <span class="aside">{id.slice(name.length + 1)}</span>
            </a>
          </li>
        ))}
        {matching.length > MOST_LISTED && <li class="aside">+{matching.length - MOST_LISTED}</li>}
      </ul>
    </div>
  );
}

/** What `review --format html` writes. */
export function ReportView({ place, change }: { place: string; change: string }) {
  const { value, error } = useLoaded(change, () =>
    get<Page>(`places/${place}/reports/${encodeURIComponent(change)}`),
  );
  if (!value) return <Pending error={error} />;
  return (
    <div class="sheet">
      <Report page={value} />
    </div>
  );
}
