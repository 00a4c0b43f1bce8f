/** This browser's own settings. */
import { computed, effect } from "@preact/signals";
import { readStored, stored } from "./stored";

export interface Connection {
  /** Empty for the engine that served the page. */
  url: string;
  token: string;
}

/** Early dashboards kept these two names, on their own or inside a saved settings object. */
function findOpenClaw(): Connection {
  const places: Record<string, unknown>[] = [{ ...localStorage }];
  for (const key of Object.keys(localStorage)) {
    const saved = readStored<{ state?: { settings?: object } }>(localStorage, key);
    if (typeof saved === "object")
      places.push({ ...saved, ...saved.state, ...saved.state?.settings });
  }
  const find = (name: string) =>
    places.map((place) => place[name]).find((value) => typeof value === "string") ?? "";
  return { url: find("openClawUrl"), token: find("openClawApiKey") };
}

export const adopted = findOpenClaw();

/** The old settings are adopted once: afterwards this one exists, even when it is empty. */
export const connection = stored<Connection>("connection", adopted);

/** The terminal bar's lines, newest first. */
export const terminalHistory = stored<string[]>("history", []);

export const engineUrl = computed(
  () => connection.value.url.replace(/\/+$/, "") || location.origin,
);

export const theme = stored<"system" | "dark" | "light">("theme", "system");

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
