/** Regression cases and evals, as the API shows them. */
import { api, path, query, type Outcome } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import type { Expect } from "./expect";

export interface Case extends Outcome {
  id: string;
  suite: string;
  name: string;
  agent_id: string;
  message: string;
  expect: Expect | null;
  mission_id: string | null;
  /** Holds its inputs. */
  cluster_id: string;
}

interface Spent {
  cost_usd: number;
  tokens: number;
  seconds: number | null;
  models: string[] | null;
}

export interface Summary extends Spent {
  id: string;
  suite: string;
  status: "running" | "completed" | "cancelled";
  settings: { model_id?: string; system_prompt?: string; agent_id?: string; repeat: number };
  total: number;
  passed: number;
  failed: number;
  passed_at_once: number;
  pass_rate: number | null;
  created_at: string;
}

export interface Attempt extends Spent {
  case_id: string;
  name: string;
  round: number;
  status: "pending" | "running" | "waiting" | "passed" | "failed" | "cancelled";
  mission_id: string | null;
  error: string | null;
  hand_backs: number | null;
  pass_rate_before: number | null;
}

export interface Report extends Summary {
  attempts: Attempt[];
  previous: Summary | null;
}

export interface Suite {
  id: string;
  cases: Case[];
  evals: Summary[];
}

export const EVAL_NEWS = { on: [CHANGED, "mission:finished", "oversight:new"] };

export const suitePath = (id: string) => path`/suites/${id}`;

export const addressOf = (suite: string, evalId?: string) =>
  href("missions") + query({ suites: suite, eval: evalId });

export const useSuites = () =>
  useResource(
    () => api.get<{ id: string; cases: number; latest: Summary | null }[]>("/suites"),
    [],
    EVAL_NEWS,
  );

export const percent = (rate: number | null): string =>
  rate === null ? "–" : `${Math.floor(rate * 100 + 1e-9)}%`;

/** What an eval was of. */
export const subjectOf = ({ models, settings }: Summary): string =>
  [
    models?.join(", ") || settings.model_id || "No model yet",
    settings.system_prompt && "another prompt",
    settings.agent_id && `agent ${settings.agent_id}`,
  ]
    .filter(Boolean)
    .join(" · ");
