/** Where the window is. The address is "#/page/rest?query"; each page has one tab, which remembers
 * its own address and stays alive while another is shown. */
import { computed, signal } from "@preact/signals";
import { stored } from "./stored";

export interface Place {
  page: string;
  /** The segments after the page's name, decoded. */
  parts: string[];
  query: URLSearchParams;
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export function placeOf(address: string): Place {
  const [route = "", search] = address.replace(/^#?\/?/, "").split("?");
  const [page, ...parts] = route.split("/").filter(Boolean).map(decoded);
  return { page: page ?? "operations", parts, query: new URLSearchParams(search) };
}

/** A link: href("missions", id). */
export const href = (...segments: (string | number)[]): string =>
  `#/${segments.map(encodeURIComponent).join("/")}`;

/** A window that shows one page or panel, and nothing round it. */
export const isDetached = new URLSearchParams(location.search).has("detached");

const address = signal(location.hash);
export const place = computed(() => placeOf(address.value));

/** The address of each open tab, in order. */
export const tabs = stored<string[]>(isDetached ? "detached" : "tabs", [], sessionStorage);

export const tabOf = (page: string): string | undefined =>
  tabs.value.find((tab) => placeOf(tab).page === page);

/** Keeps the current address as its page's tab. */
export function rememberTab(): void {
  const now = address.peek() || href(place.peek().page);
  const old = tabOf(place.peek().page);
  tabs.value =
    old === undefined ? [...tabs.peek(), now] : tabs.peek().map((tab) => (tab === old ? now : tab));
}

addEventListener("hashchange", () => (address.value = location.hash));

export function go(to: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", to);
  address.value = location.hash;
}

export function closeTab(page: string): void {
  const at = tabs.value.indexOf(tabOf(page) ?? "");
  const rest = tabs.value.filter((_, index) => index !== at);
  if (place.value.page === page) go(rest[Math.max(at - 1, 0)] ?? href("operations"));
  tabs.value = rest;
}

export function detach(to: string): void {
  open(`${location.pathname}?detached${to}`, "_blank", "popup,width=1000,height=720");
}
