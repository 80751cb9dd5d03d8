import { listSome } from "../../../workflow/finding.ts";
import type { Outcome } from "../../protocol.ts";
import { labels } from "../labels.ts";
import { linkTo } from "../route.ts";
import { Button, Row } from "./prompts.tsx";

export function OutcomeRow({ outcome, reopen }: { outcome: Outcome; reopen?(): void }) {
  const { title, aside, tone, mayReopen } = describe(outcome);
  return (
    <Row
      title={title}
      tone={tone}
      aside={[aside, !reopen && labels.toTerminal].filter(Boolean).join("\n")}
    >
      {reopen && (
        <a class={mayReopen ? "button" : "button primary"} href={linkTo()}>
          {labels.toInbox}
        </a>
      )}
      {reopen && mayReopen && <Button label={labels.again} kind="primary" onPress={reopen} />}
    </Row>
  );
}

interface Described {
  title: string;
  aside?: string;
  tone?: "good" | "bad" | "waiting";
  mayReopen?: boolean;
}

function describe(outcome: Outcome): Described {
  switch (outcome.kind) {
    case "done": {
      const { commit, sentBack, notices } = outcome;
      const parts = [
        commit && labels.signed(commit.slice(0, 8)),
        sentBack && labels.sentBack(sentBack.join(", ")),
      ];
      const title = parts.filter(Boolean).join(" ") || labels.done;
      return { title, aside: notices?.join("\n"), tone: "good" };
    }
    case "left":
      return { title: labels.left, mayReopen: true };
    case "outdated": {
      const mayReopen = outcome.stillWaits;
      const title =
        outcome.names.length > 0 ? labels.changed(listSome(outcome.names)) : labels.gone;
      return { title, aside: labels.nothingSigned, tone: "waiting", mayReopen };
    }
    case "refused": {
      const [title = "", ...lines] = outcome.text.split("\n");
      const aside = lines
        .map((line) => line.trim())
        .filter(Boolean)
        .join("\n");
      return { title, aside, tone: "bad", mayReopen: true };
    }
  }
}
