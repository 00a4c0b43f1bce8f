/** Benchmarks, as the API shows them. */
import { count } from "../../core/format";

export interface Times {
  mean_ms: number | null;
  p50_ms: number | null;
  p95_ms: number | null;
  p99_ms: number | null;
  samples: number | null;
  failures: number | null;
  /** The most that p95 may be. */
  target_ms: number | null;
  target_value: string | number | null;
  status: "PASS" | "FAIL" | null;
}

export interface Result extends Times {
  id: string;
  test_id: string;
  name: string;
  source: "engine" | "calls" | "outside";
  mean_ms: number;
  p95_ms: number;
  p99_ms: number;
  per_second: number | null;
  metadata: string | null;
  created_at: string;
}

export interface Test {
  test_id: string;
  name: string;
  measures: string;
  target_ms: number;
  samples: number;
  /** Null unless it is running. */
  done: number | null;
}

export interface Series extends Times {
  test_id: string;
  name: string;
}

export const NONE = "–";

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** To three figures, since these range from microseconds to minutes. */
export function time(ms: number | null): string {
  if (ms === null) return NONE;
  return ms < 999.5 ? `${digits.format(ms)} ms` : `${digits.format(ms / 1000)} s`;
}

export const amount = (n: number | null): string =>
  n === null ? NONE : n < 100 ? digits.format(n) : count(n);

export const targetOf = ({ target_ms, target_value }: Times): string =>
  target_ms === null ? `${target_value ?? NONE}` : `p95 ≤ ${time(target_ms)}`;

const moment = new Intl.DateTimeFormat("en", {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

export const whenOf = (result: Result): string => moment.format(new Date(result.created_at));
