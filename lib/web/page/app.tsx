import { useEffect, useState } from "preact/hooks";
import { post, useLoaded } from "./api.ts";
import { DecisionView } from "./decision/decision.tsx";
import { FinishedList, ReportView } from "./home/finished.tsx";
import { HomeView, waitingCount } from "./home/home.tsx";
import { labels, language } from "./labels.ts";
import { useTopic } from "./live.ts";
import { Pending } from "./pending.tsx";
import { linkTo, useRoute } from "./route.ts";

export function App() {
  const start = useTopic("start");
  const home = useTopic("home");
  const isOffline = useTopic("offline");
  const count = home ? waitingCount(home) : 0;
  useEffect(() => {
    document.title = [count > 0 && `(${count})`, home?.repository, "git-skill"]
      .filter(Boolean)
      .join(" ");
  }, [count, home?.repository]);

  return (
    <>
      <header class="masthead">
        <span class="logo">git-skill</span>
        {home && (
          <>
            <span class="aside">{home.repository}</span>
            <a href={linkTo()}>
              {labels.inbox} {count > 0 && <span class="count">{count}</span>}
            </a>
          </>
        )}
        <button type="button" class="quiet language" onClick={switchLanguage}>
          {labels.otherLanguage}
        </button>
      </header>
      <main>
        {isOffline && (
          <p class="notice bad offline" role="alert">
            {labels.offline}
          </p>
        )}
        {start?.sitting && <DecisionView id={start.sitting} />}
        {start && !start.sitting && <InboxViews />}
      </main>
    </>
  );
}

function switchLanguage(): void {
  location.search = language === "en" ? "lang=zh" : "lang=en";
}

function InboxViews() {
  const [view, key = "", detail = ""] = useRoute();
  if (view === "decide") return <OpenedDecision key={key + detail} offer={key} message={detail} />;
  if (view === "finished") return <FinishedList key={key} place={key} />;
  if (view === "report") return <ReportView key={key + detail} place={key} change={detail} />;
  return <HomeView />;
}

function OpenedDecision({ offer, message }: { offer: string; message: string }) {
  const [attempt, setAttempt] = useState(0);
  const { value, error } = useLoaded(attempt, () =>
    post<{ sitting: string }>(`open/${offer}`, { message }),
  );
  if (!value) return <Pending error={error} />;
  return (
    <DecisionView key={value.sitting} id={value.sitting} reopen={() => setAttempt(attempt + 1)} />
  );
}
