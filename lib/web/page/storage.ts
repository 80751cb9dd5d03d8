// A browser may be set to refuse all storage. The page then works as well, until it is reloaded.
type Store = "localStorage" | "sessionStorage";

export function kept(store: Store, name: string): string | undefined {
  try {
    return window[store].getItem(name) ?? undefined;
  } catch {
    return undefined;
  }
}

/** With no value, it forgets. */
export function keep(store: Store, name: string, value: string | undefined): void {
  try {
    if (value === undefined) window[store].removeItem(name);
    else window[store].setItem(name, value);
  } catch {
    // There is nowhere else to keep it.
  }
}
