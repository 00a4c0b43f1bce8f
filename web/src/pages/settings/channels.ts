export const CHANNELS = "/notifications/channels";

export const kinds = { discord: "Discord", email: "Email", webhook: "Webhook" } as const;
export type Kind = keyof typeof kinds;

export const events: Record<string, string> = {
  approval_waiting: "An approval is waiting",
  question_waiting: "An agent has a question",
  mission_failed: "A mission failed",
  budget_spent: "A budget is spent",
  job_disabled: "A job was switched off",
  delivery_failed: "A job's result was not delivered",
};

export interface Channel {
  id: string;
  name: string;
  kind: Kind;
  target: string;
  events: string[];
  enabled: boolean;
  quiet_secs: number;
  waiting: number;
  last_delivery_at: string | null;
  last_error: string | null;
  last_error_at: string | null;
  /** Only in the reply that made it. */
  secret?: string;
  warnings?: string[];
}
