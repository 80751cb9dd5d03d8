import { spelledOutJson } from "../../report/formats/html/spelled-out.ts";
import type { Topics } from "../protocol.ts";

interface Listener {
  tell(message: string): void;
  end(): void;
}

/** Holds the latest value of each topic. A tab that comes late, or comes back, is told them all. */
export class Board {
  private readonly messages = new Map<string, string>();
  private readonly listeners = new Set<Listener>();
  private hear = () => {};
  /** Resolves when the first tab comes. */
  readonly heard = new Promise<void>((resolve) => {
    this.hear = resolve;
  });

  publish<T extends keyof Topics>(topic: T, value: Topics[T]): void {
    this.send(topic, spelledOutJson([topic, value]));
  }

  /** For the person's own words, which go back into the field where they typed them. */
  publishAsTyped<T extends keyof Topics>(topic: T, value: Topics[T]): void {
    this.send(topic, JSON.stringify([topic, value]));
  }

  /** Tabs keep what they have. */
  forget(topic: keyof Topics): void {
    this.messages.delete(topic);
  }

  /** Returns the way to stop. */
  listen(listener: Listener): () => void {
    for (const message of this.messages.values()) listener.tell(message);
    if (this.messages.has("closed")) listener.end();
    else this.listeners.add(listener);
    this.hear();
    return () => this.listeners.delete(listener);
  }

  close(): void {
    this.publish("closed", true);
    for (const listener of this.listeners) listener.end();
    this.listeners.clear();
  }

  private send(topic: string, message: string): void {
    if (this.messages.get(topic) === message) return;
    this.messages.set(topic, message);
    for (const listener of this.listeners) listener.tell(message);
  }
}
