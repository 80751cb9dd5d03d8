import { Notices } from "../../../report/formats/html/report.tsx";
import { labels } from "../labels.ts";
import { useTopic } from "../live.ts";
import { Failure, Pending } from "../pending.tsx";
import { Bar } from "./bar.tsx";
import { ScreenContext, sectionsOf } from "./context.ts";
import { GateCard } from "./gate.tsx";
import { NotesContext, useNoteKeeper } from "./notes.ts";
import { usePicks } from "./picks.ts";
import { asItStands } from "./places.ts";
import { Sections } from "./section.tsx";
import { picksIn, standingsOf } from "./verdicts.ts";
import { useWholeScreen } from "./whole-screen.ts";

/** `reopen` is absent where the server is for this decision alone. */
export function DecisionView({ id, reopen }: { id: string; reopen?(): void }) {
  const state = useTopic(`sitting/${id}`);
  const { value: screen, error } = useWholeScreen(id, state?.screen);
  const notes = useNoteKeeper(screen?.change);
  const [ownPicks, pick] = usePicks(id, screen?.change, state?.outcome?.kind === "done");
  if (!state || (state.screen && !screen && !state.outcome)) return <Pending error={error} />;

  const gates = screen?.gates ?? [];
  const picks = state.decision ? picksIn(state.decision, gates) : ownPicks;
  const drafts = screen
    ? [...notes.drafts].map(([key, draft]) => asItStands(screen, key, draft))
    : [];
  const standings = standingsOf(gates, picks, drafts);
  const bar = (
    <Bar sitting={id} state={state} screen={screen} standings={standings} reopen={reopen} />
  );
  if (!screen)
    return (
      <div class="alone">
        <h1 class="unseen">{labels.decision}</h1>
        {bar}
      </div>
    );

  const isWide = sectionsOf(screen).some(
    ({ detail }) => detail?.kind === "code" || detail?.kind === "files",
  );
  return (
    <ScreenContext.Provider value={screen}>
      <NotesContext.Provider value={notes}>
        <div class={isWide ? "sheet decision wide" : "sheet decision"}>
          <button
            type="button"
            class="skip"
            onClick={() => document.querySelector<HTMLElement>(".bar")?.focus()}
          >
            {labels.toDecision}
          </button>
          <h1>{screen.title}</h1>
          <Notices notices={screen.notices} />
          <Failure error={notes.error && `${labels.notSaved} ${notes.error}`} />
          {screen.shared.length > 0 && (
            <div class="card">
              <Sections sections={screen.shared} level="h2" />
            </div>
          )}
          {standings.map((standing) => (
            <GateCard
              key={standing.gate.gate}
              standing={standing}
              isOpen={state.prompt?.kind === "decide"}
              onPick={(picked) => pick(standing.gate.gate, picked)}
            />
          ))}
        </div>
        {bar}
      </NotesContext.Provider>
    </ScreenContext.Provider>
  );
}
