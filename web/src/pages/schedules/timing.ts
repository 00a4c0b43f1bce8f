/** Between the form's plain choices and a cron expression. */

export const REPEATS = [
  ["daily", "Every day"],
  ["weekly", "On chosen weekdays"],
  ["monthly", "Once a month"],
  ["often", "Several times a day"],
  ["custom", "Custom (cron)"],
] as const;

export const INTERVALS = [
  ["*/5 * * * *", "5 minutes"],
  ["*/15 * * * *", "15 minutes"],
  ["*/30 * * * *", "30 minutes"],
  ["0 * * * *", "Hour"],
  ["0 */2 * * *", "2 hours"],
  ["0 */4 * * *", "4 hours"],
  ["0 */6 * * *", "6 hours"],
] as const;

export interface Timing {
  repeat: string;
  /** "09:00", or empty while it is half typed. */
  time: string;
  /** 0 is Sunday. */
  weekdays: number[];
  /** "1" to "28", or "L" for the last. */
  day: string;
  interval: string;
  custom: string;
}

const PLAIN = /^([0-5]?\d) ([01]?\d|2[0-3]) (\*|L|[1-9]|1\d|2[0-8]) \* (\*|1-5|[0-6](?:,[0-6])*)$/;

/** What the choices cannot say stays as it is written. */
export function timingOf(cron: string): Timing {
  const usual = { time: "09:00", weekdays: [1, 2, 3, 4, 5], day: "1", interval: "0 * * * *" };
  const timing = { ...usual, repeat: "custom", custom: cron };
  const [, minute, hour, day, days] = PLAIN.exec(cron) ?? [];
  if (INTERVALS.some(([one]) => one === cron))
    return { ...timing, repeat: "often", interval: cron };
  if (!minute || !hour || !day || !days || (day !== "*" && days !== "*")) return timing;

  timing.time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  if (day !== "*") return { ...timing, repeat: "monthly", day };
  if (days === "*") return { ...timing, repeat: "daily" };
  if (days !== "1-5") timing.weekdays = days.split(",").map(Number);
  return { ...timing, repeat: "weekly" };
}

/** What is still to be chosen, as a sentence. */
export function lackOf({ repeat, time, weekdays, custom }: Timing): string | undefined {
  if (repeat === "custom") return custom.trim() ? undefined : "Write a cron expression.";
  if (repeat === "weekly" && weekdays.length === 0) return "Tick at least one weekday.";
  return repeat === "often" || time ? undefined : "Choose a time.";
}

export function cronOf({ repeat, time, weekdays, day, interval, custom }: Timing): string {
  if (repeat === "custom") return custom.trim();
  if (repeat === "often") return interval;
  const [hour, minute] = time.split(":").map(Number);
  const days = repeat === "weekly" ? [...weekdays].sort().join(",") : "*";
  return `${minute} ${hour} ${repeat === "monthly" ? day : "*"} * ${days}`;
}
