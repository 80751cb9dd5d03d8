import { labels } from "../labels.ts";
import { useTopic } from "../live.ts";
import { Segments } from "../segments.tsx";
import { CommentButton, DraftEditor, Thread, useStartDraft } from "./comments.tsx";
import { GateContext, useScreen } from "./context.ts";
import { useNotes } from "./notes.ts";
import { gatePlace, isShown } from "./places.ts";
import { Sections } from "./section.tsx";
import type { Pick, Standing, Verdict } from "./verdicts.ts";

interface Props {
  standing: Standing;
  /** The person is being asked. */
  isOpen: boolean;
  onPick(pick: Pick): void;
}

export function GateCard(props: Props) {
  const { gate, sections, choices } = props.standing.gate;
  const { change } = useScreen();
  const { standing, isOpen, onPick } = props;
  // A category's previews stand beside it.
  const previews = sections.filter(({ detail }) => detail?.kind === "files");
  const isIllustrated =
    previews.length > 0 && !sections.some(({ detail }) => detail?.kind === "code");
  const words = isIllustrated ? sections.filter((one) => !previews.includes(one)) : sections;
  return (
    <GateContext.Provider value={change && gate}>
      <article class={`card gate-card ${standing.verdict}`} aria-label={gate}>
        <Heading {...props} />
        <div class={isIllustrated ? "illustrated" : undefined}>
          <div>
            <Sections sections={words} untitled={gate} />
          </div>
          {isIllustrated && <Sections sections={previews} />}
        </div>
        {choices && (
          <section>
            <Segments
              label={standing.gate.question}
              options={Object.fromEntries(choices.map((choice) => [choice, choice]))}
              value={standing.choice}
              disabled={!isOpen}
              onPick={(choice) => onPick({ choice })}
            />
          </section>
        )}
        {change && <StrayDrafts gate={gate} />}
      </article>
    </GateContext.Provider>
  );
}

function Heading({ standing, isOpen, onPick }: Props) {
  const { gate, verdict, choice, comments, heldBy } = standing;
  const { change, gates } = useScreen();
  const startDraft = useStartDraft();
  const place = gatePlace(gate.gate);
  const { accept, back, later } = labels.verdicts;
  const options = gates.length > 1 ? { accept, back, later } : { accept, back };

  function pick(picked: Verdict): void {
    onPick({ verdict: picked });
    if (picked === "back" && comments.length === 0) startDraft(place);
  }
  return (
    <div class="gate-heading">
      <div class="title">
        <div>
          <p class="eyebrow">{choice && !gate.choices ? `${gate.gate}=${choice}` : gate.gate}</p>
          <h2>{gate.question}</h2>
          {heldBy.length > 0 && <p class="aside">{labels.waitsFor(heldBy.join(", "))}</p>}
        </div>
        <CommentButton place={place} />
        {change && (
          <Segments
            label={labels.verdictOn(gate.gate)}
            options={options as Record<Verdict, string>}
            value={verdict}
            disabled={!isOpen}
            onPick={pick}
          />
        )}
      </div>
      <Thread place={place} />
    </div>
  );
}

/** They would be sent with the others, so they must be seen. */
function StrayDrafts({ gate }: { gate: string }) {
  const screen = useScreen();
  const inPlace = useTopic("inPlace");
  const strays = [...useNotes().drafts]
    .filter(([key, draft]) => draft.gate === gate && draft.text && !inPlace?.has(key))
    .filter(([key, draft]) => !isShown(screen, key, draft));
  if (strays.length === 0) return null;
  return (
    <section>
      <h3 class="part-title">{labels.earlierDrafts}</h3>
      <div class="thread">
        {strays.map(([key, draft]) => (
          <DraftEditor key={key} place={key} draft={draft} />
        ))}
      </div>
    </section>
  );
}
