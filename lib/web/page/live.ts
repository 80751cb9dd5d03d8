// The server's topics, as they change.
import { useLayoutEffect, useState } from "preact/hooks";
import type { Topics } from "../protocol.ts";

interface Known extends Topics {
  offline: boolean;
  /** The drafts whose editors stand at their places. */
  inPlace: ReadonlySet<string>;
}

/** A browser allows six connections to a server. Each tab's stream takes one, and requests need the rest. */
const MOST_TABS_LISTENING = 3;

const values = new Map<string, unknown>();
const news = new EventTarget();

export function learn(topic: keyof Known, value: unknown): void {
  values.set(topic, value);
  news.dispatchEvent(new Event(topic));
}

/** Among many tabs, a hidden one stops listening. It is told everything again when it is shown. */
export function connect(): void {
  let events: EventSource | undefined = listen();
  async function reconsider(): Promise<void> {
    const { held: tabs = [] } = await navigator.locks.query();
    if (document.hidden && tabs.length > MOST_TABS_LISTENING) {
      events?.close();
      events = undefined;
    } else if (!values.has("closed")) events ??= listen();
  }
  document.addEventListener("visibilitychange", reconsider);
  // Each tab holds this until it closes, which is how they are counted.
  navigator.locks.request("tab", { mode: "shared" }, () =>
    reconsider().then(() => new Promise(() => {})),
  );
}

function listen(): EventSource {
  const events = new EventSource("events");
  events.onopen = () => learn("offline", false);
  events.onerror = () => learn("offline", true);
  events.onmessage = ({ data }) => {
    const [topic, value] = JSON.parse(data);
    if (topic === "closed") events.close();
    learn(topic, value);
  };
  return events;
}

export function useTopic<T extends keyof Known>(topic: T): Known[T] | undefined {
  const [, redraw] = useState({});
  const value = values.get(topic);
  useLayoutEffect(() => {
    const listener = () => redraw({});
    news.addEventListener(topic, listener);
    if (values.get(topic) !== value) listener();
    return () => news.removeEventListener(topic, listener);
  }, [topic]);
  return value as Known[T] | undefined;
}
