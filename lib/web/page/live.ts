// The server's topics, as they change.
import { useLayoutEffect, useState } from "preact/hooks";
import type { Topics } from "../protocol.ts";

interface Known extends Topics {
  offline: boolean;
}

const values = new Map<string, unknown>();
const news = new EventTarget();

function learn(topic: string, value: unknown): void {
  values.set(topic, value);
  news.dispatchEvent(new Event(topic));
}

export function connect(): void {
  const events = new EventSource("events");
  events.onopen = () => learn("offline", false);
  events.onerror = () => learn("offline", true);
  events.onmessage = ({ data }) => {
    const [topic, value] = JSON.parse(data);
    if (topic === "closed") events.close();
    learn(topic, value);
  };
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
