const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** Cents for ordinary sums; small ones keep the digits that tell them from nothing. */
export function money(usd: number): string {
  const digits = usd === 0 || usd >= 1 ? 2 : usd >= 0.001 ? 4 : 6;
  return `$${usd.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: digits })}`;
}

export const count = (n: number): string => (n < 10_000 ? whole : compact).format(Math.round(n));

/** "1 run", "3 runs". */
export const plural = (n: number, noun: string): string =>
  `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export function bytes(size: number): string {
  const power = Math.min(Math.floor(Math.log2(size || 1) / 10), 3);
  return power
    ? `${(size / 1024 ** power).toFixed(1)} ${["KB", "MB", "GB"][power - 1]}`
    : `${size} B`;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (seconds < 60) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/** "5 min ago" or "in 2 days". */
export function relative(time: string, now: number): string {
  const minutes = (now - Date.parse(time)) / 60_000;
  const size = Math.abs(minutes);
  if (size < 1) return "just now";
  const span =
    size < 60
      ? `${Math.floor(size)} min`
      : size < 1440
        ? `${Math.floor(size / 60)} h`
        : plural(Math.round(size / 1440), "day");
  return minutes > 0 ? `${span} ago` : `in ${span}`;
}

export const clock = (time: string | number): string => new Date(time).toTimeString().slice(0, 8);

/** "budget_exceeded" as "Budget exceeded". */
export const words = (name: string): string =>
  name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** At most this many characters, of which none is cut in half. */
export function shortened(text: string, most: number): string {
  const letters = [...text];

  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

/** How often a budget starts again, as [value, label]. */
export const PERIODS = [
  ["never", "Never"],
  ["daily", "Every day"],
  ["monthly", "Every month"],
] as const;
