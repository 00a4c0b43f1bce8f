/** The theme's colours as values, for canvases, which cannot use CSS variables. */
import { computed, signal } from "@preact/signals";
import { theme } from "../core/settings";

const NAMES = [
  "surface",
  "line",
  "line-strong",
  "text",
  "muted",
  "accent",
  "busy",
  "warn",
  "bad",
] as const;

export type Colour = (typeof NAMES)[number];
export type Colours = Record<Colour, string>;

const system = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(system.matches);
system.addEventListener("change", () => (systemIsDark.value = system.matches));

/** Each is "rgb(r, g, b)". */
export const colours = computed(() => {
  const probe = document.body.appendChild(document.createElement("span"));
  const read = (name: Colour) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  };
  probe.dataset.theme =
    theme.value === "system" ? (systemIsDark.value ? "dark" : "light") : theme.value;
  const all = Object.fromEntries(NAMES.map(read)) as Colours;
  probe.remove();
  return all;
});

export const faded = (colour: string, opacity: number): string =>
  colour.replace("rgb(", "rgba(").replace(")", `, ${opacity})`);

export const CANVAS_FONT = "11px Inter, system-ui, sans-serif";
