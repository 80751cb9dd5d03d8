import { Patch } from "../../../report/formats/html/diff.tsx";
import type { ShownSection } from "../../protocol.ts";
import { CodeView } from "../code/code-view.tsx";
import { labels } from "../labels.ts";
import { Checklist } from "./checklist.tsx";
import { Exchange } from "./comments.tsx";
import { Entries } from "./entries.tsx";
import { Previews } from "./previews.tsx";

interface Props {
  sections: ShownSection[];
  level?: "h2" | "h3";
  /** A title that has been said already. */
  untitled?: string;
}

export function Sections({ sections, level: Heading = "h3", untitled }: Props) {
  return (
    <>
      {sections.map((section, index) => {
        const { title, kind, detail } = section;
        const namesakes = sections.slice(0, index).filter((other) => other.title === title).length;
        return (
          <section key={`${namesakes} ${title}`} class={`part as-${detail?.kind ?? kind}`}>
            {title !== untitled && (
              <Heading class="part-title">
                {kind === "warning" && `${labels.warning}: `}
                {title}
              </Heading>
            )}
            <Body section={section} />
          </section>
        );
      })}
    </>
  );
}

function Body({ section: { body, patch, detail } }: { section: ShownSection }) {
  if (patch !== undefined) return <Patch patch={patch} />;
  switch (detail?.kind) {
    case "entries":
      return <Entries {...detail} />;
    case "checklist":
      return <Checklist markdown={body} items={detail.items} />;
    case "files":
      return <Previews files={detail.files} lines={body.split("\n")} />;
    case "code":
      return <CodeView {...detail} />;
    case "comments":
      return (
        <div class="thread">
          {detail.comments.map((comment) => (
            <Exchange key={comment.id} comment={comment} withQuote />
          ))}
        </div>
      );
    case "literal":
      return (
        <ul class="literals">
          {body.split("\n").map((line) => (
            <li>
              <code>{line}</code>
            </li>
          ))}
        </ul>
      );
    default:
      return <p class="words">{body}</p>;
  }
}
