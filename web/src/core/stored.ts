import { effect, signal, type Signal } from "@preact/signals";

/** What is saved under a key, or undefined if that is nothing, or not JSON. */
export function readStored<T>(area: Storage, key: string): T | undefined {
  try {
    return (JSON.parse(area.getItem(key) ?? "null") as T | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** A signal that outlives the page. In localStorage, every window's copy follows a change. */
export function stored<T>(name: string, initial: T, area: Storage = localStorage): Signal<T> {
  const key = `tadpole.${name}`;
  const value = signal(readStored<T>(area, key) ?? initial);

  effect(() => {
    const text = JSON.stringify(value.value);
    try {
      if (area.getItem(key) !== text) area.setItem(key, text);
    } catch {
      // Storage is full or forbidden: the value still holds for this window.
    }
  });
  addEventListener("storage", (event) => {
    if (event.storageArea === area && event.key === key)
      value.value = readStored<T>(area, key) ?? initial;
  });
  return value;
}
