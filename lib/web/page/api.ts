// Paths are relative to the page's own address, which holds the secret.
import { useLayoutEffect, useState } from "preact/hooks";
import { errorMessage } from "../../errors.ts";

async function request<T>(path: string, init?: RequestInit): Promise<T> {
  const response = await fetch(path, init);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const get = <T>(path: string) => request<T>(path);

export function post<T>(path: string, body: object, init?: RequestInit): Promise<T> {
  const headers = { "Content-Type": "application/json" };
  return request<T>(path, { method: "POST", headers, body: JSON.stringify(body), ...init });
}

export interface Loaded<T> {
  value?: T;
  error?: string;
}

/** Loads again whenever the key changes. The earlier value stays until then. */
export function useLoaded<T>(key: unknown, load: () => Promise<T>): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  // A plain effect would wait for the next frame.
  useLayoutEffect(() => {
    let isWanted = true;
    load().then(
      (value) => isWanted && setLoaded({ value }),
      (error) => isWanted && setLoaded({ error: errorMessage(error) }),
    );
    return () => {
      isWanted = false;
    };
  }, [key]);
  return loaded;
}

/** Runs what a button does, and keeps what went wrong for the person to read. */
export function useAction() {
  const [state, setState] = useState<{ isBusy?: boolean; error?: string }>({});
  async function act(action: () => Promise<unknown>): Promise<void> {
    setState({ isBusy: true });
    try {
      await action();
      setState({});
    } catch (error) {
      setState({ error: errorMessage(error) });
    }
  }
  return { ...state, act };
}
