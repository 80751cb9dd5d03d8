import type { Entry } from "../../../ops/sign/detail.ts";
import { Pill } from "../../../report/formats/html/blocks.tsx";
import type { Tone } from "../../../report/page/page.ts";
import { labels } from "../labels.ts";
import { CommentButton, Thread } from "./comments.tsx";
import { requirementPlace } from "./places.ts";

const TONES: Record<string, Tone> = {
  met: "good",
  resolved: "good",
  "not met": "bad",
  open: "waiting",
};

export const Entries = ({ entries, rest }: { entries: Entry[]; rest?: string }) => (
  <>
    <ul class="entries">
      {entries.map((entry) => (
        <EntryRow {...entry} />
      ))}
    </ul>
    {rest && <p class="words aside">{rest}</p>}
  </>
);

function EntryRow({ id, text, status, blocking, more }: Entry) {
  const place = id ? requirementPlace(id) : undefined;
  return (
    <li>
      <div class="commentable">
        {status && <Pill label={labels.status[status] ?? status} tone={TONES[status] ?? "plain"} />}
        <div>
          <p class="words">
            <bdi>{text}</bdi> {id && <code>#{id}</code>}
            {blocking && (
              <Pill label={labels.blocking} tone={status === "open" ? "bad" : "plain"} />
            )}
          </p>
          {more && <p class="words aside">{more}</p>}
        </div>
        {place && <CommentButton place={place} />}
      </div>
      {place && <Thread place={place} />}
    </li>
  );
}
