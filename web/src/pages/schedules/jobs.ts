/** Scheduled jobs, as the API shows them, and what can be done to one. */
import { api, path, type Outcome } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { toast } from "../../ui/toast";
import type { Expect } from "../expect/expect";

export interface Delivery {
  by: "email" | "discord" | "file";
  target: string | null;
  status: "pending" | "delivered" | "failed";
  error: string | null;
}

export interface JobRun {
  id: string;
  mission_id: string | null;
  cluster_id: string | null;
  trigger: "schedule" | "catch_up" | "manual" | "webhook";
  status: string;
  detail: string | null;
  due_at: string;
  cost_usd: number;
  output_summary: string | null;
  deliveries: Delivery[];
}

export interface Outlook {
  /** In words. Null if its time zone has left the engine's machine. */
  schedule: string | null;
  next_runs: string[];
}

export interface Job extends Outlook, Outcome {
  id: string;
  name: string;
  agent_id: string;
  prompt: string;
  workflow_id: string | null;
  cluster_id: string | null;
  cron_expr: string;
  timezone: string;
  budget_usd: number;
  budget_tokens: number | null;
  budget_secs: number | null;
  expect: Expect | null;
  overlap: string;
  missed: string;
  max_failures: number;
  standing_approvals: string[];
  deliver_email: string | null;
  deliver_discord: boolean;
  deliver_folder: string | null;
  enabled: boolean;
  disabled_reason: string | null;
  has_webhook: boolean;
  last_run: JobRun | null;
}

export const JOBS = "/continuity/jobs";
export const jobPath = (id: string): string => JOBS + path`/${id}`;

/** When to fetch again. No event tells of the end of a delivery. */
export const JOB_NEWS = {
  on: [CHANGED, "engine:scheduled_jobs_due", "engine:scheduled_job_complete"],
  every: 5000,
};

export const OVERLAPS = [
  ["skip", "Skip the new run"],
  ["queue", "Start the new run afterwards"],
  ["allow", "Run both at once"],
] as const;

export const MISSES = [
  ["once", "Run once when it is back"],
  ["skip", "Skip what was missed"],
] as const;

export const zoneName = (zone: string): string => zone.replaceAll("_", " ");

/** "Monday 9 March at 09:00". The time comes with its zone's offset, and is read as it is written. */
export function spoken(time: string): string {
  const date = new Date(`${time.slice(0, 19)}Z`);
  const day = date.toLocaleDateString("en-GB", {
    weekday: "long",
    day: "numeric",
    month: "long",
    year: date.getUTCFullYear() === new Date().getFullYear() ? undefined : "numeric",
    timeZone: "UTC",
  });
  return `${day.replace(",", "")} at ${time.slice(11, date.getUTCSeconds() ? 19 : 16)}`;
}

export async function runNow({ id, name }: Job): Promise<void> {
  const { status, detail } = await api.post<JobRun>(`${jobPath(id)}/run`);
  if (status === "skipped") toast(`The run was skipped. ${detail}`, "warn");
  else toast(status === "queued" ? `${name} will run in its turn.` : `${name} has started.`);
}

export const toggle = ({ id, enabled }: Job) =>
  api.post(`${jobPath(id)}/${enabled ? "disable" : "enable"}`);
