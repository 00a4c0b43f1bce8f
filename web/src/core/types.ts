/** The API's replies, as far as several pages use them. See /v1/openapi.json. */

export interface Page<T> {
  data: T[];
  page: number;
  per_page: number;
  total: number;
  total_pages: number;
}

/** Requests and tokens, a minute and a day, and calls at a time. */
export type Rates = Partial<Record<"rpm" | "tpm" | "rpd" | "tpd" | "concurrency", number | null>>;

export interface Slot extends Rates {
  provider?: string | null;
  model_id?: string | null;
  base_url?: string | null;
  system_prompt?: string | null;
  temperature?: number | null;
  max_tokens?: number | null;
  max_turns?: number | null;
  reasoning_depth?: number | null;
  modality?: string | null;
  workflows?: string[] | null;
  has_api_key?: boolean;
}

export interface Directive {
  name: string;
  text: string;
  revision: string;
}

export type Period = "never" | "daily" | "monthly";

export interface Agent {
  id: string;
  name: string;
  role: string;
  department: string;
  description: string | null;
  status: "idle" | "active" | "thinking" | "working" | "suspended";
  provider: string | null;
  model: string | null;
  modelConfig: Slot;
  planningSlot: Slot | null;
  executionSlot: Slot | null;
  active_slot: number;
  config_version: number;
  skills: string[];
  mcpTools: string[];
  workflows: string[];
  requiresOversight: boolean;
  themeColor: string | null;
  voiceEngine: string | null;
  voiceId: string | null;
  budgetUsd: number | null;
  budget_tokens: number | null;
  reset_period: Period;
  costUsd: number;
  tokensUsed: number;
  failureCount: number;
  isHealthy: boolean;
  isBankrupt: boolean;
  currentTask: string | null;
  reports_to: string | null;
  cluster_id: string | null;
  degraded_reason: string | null;
  /** That its model is retired, and which is used instead. */
  model_notice: string | null;
}

export interface Cluster {
  id: string;
  name: string;
  department: string | null;
  description: string | null;
  members: string[];
  lead: string | null;
  private: boolean;
  budget_usd: number | null;
  cost_usd: number;
  reset_period: Period;
}

export type Status =
  "queued" | "running" | "waiting" | "completed" | "failed" | "cancelled" | "budget_exceeded";

export const hasEnded = (status: Status): boolean =>
  !["queued", "running", "waiting"].includes(status);

/** A run has no flag for it: its error begins so. */
const DEGRADED_MARK = "[DEGRADED:";

/** The status to show. Work that failed because the engine is set to call no model is "degraded". */
export const standingOf = (work: {
  status: Status;
  error?: string | null;
  degraded?: boolean;
}): Status | "degraded" =>
  (work.degraded ?? work.error?.startsWith(DEGRADED_MARK)) ? "degraded" : work.status;

export interface Run {
  id: number;
  parent_id: number | null;
  agent_id: string;
  agent_name: string;
  ephemeral: boolean;
  role: string | null;
  depth: number;
  status: Status;
  waiting_for: string | null;
  waiting_why: string | null;
  /** Of its latest call. */
  slot: number | null;
  notices: string[] | null;
  provider: string | null;
  model: string | null;
  cost_usd: number;
  tokens: number;
  /** The title or id of the plan's step that it is for. */
  step_label: string | null;
  /** The kind of plan that it stands for, if it asks no model itself. */
  conducts: "plan" | "procedure" | "batch" | null;
  task: string;
  result: string | null;
  partial: string | null;
  /** A fork took all its work from an earlier mission. */
  inherited: boolean;
  agent_version: number | null;
  error: string | null;
  started_at: string | null;
  finished_at: string | null;
}

/** Where a mission was forked from, and what it inherited. */
export interface Fork {
  mission_id: string;
  run_id: number;
  turn: number;
  agent_name: string;
  step_label: string | null;
  changed: string[];
  inherited_turns: number;
  inherited_cost_usd: number;
}

export interface Mission {
  id: string;
  name: string | null;
  conversation_id: string;
  started_by: string | null;
  mode: "direct" | "fast" | "auto" | "plan" | "steps";
  status: Status;
  agent_id: string;
  cluster_id: string;
  message: string;
  result: string | null;
  error: string | null;
  degraded: boolean;
  erased: { at: string; by: string; cause: "request" | "retention" } | null;
  cost_usd: number;
  budget_usd: number | null;
  tokens: number;
  budget_tokens: number | null;
  budget_secs: number | null;
  options: {
    department?: string;
    analysis?: boolean;
    cite?: boolean;
    safe_mode?: boolean;
    tried_tool?: string;
    retry_of?: string;
    expect?: object;
    eval_id?: string;
    context_files?: string[];
  } | null;
  created_at: string;
  finished_at: string | null;
  fork: Fork | null;
  /** How many were made of it. */
  forks: number;
  /** Only on a single mission. */
  runs?: Run[];
}

export interface Approval {
  id: string;
  type: "tool_call" | "unknown_outcome" | "question" | "template_install";
  /** An install has no mission, run or agent. */
  mission_id: string;
  cluster_id: string;
  run_id: number;
  agent_id: string;
  agent_name: string;
  tool: string;
  why: string;
  tool_call: { params: Record<string, unknown> };
  /** Of a plan: its steps are the operator's. */
  edited?: boolean;
  decision: string | null;
  decided_by: string | null;
  decided_at: string | null;
  reason: string | null;
  created_at: string;
  expires_at: string | null;
}

export interface Health {
  version: string;
  ready: boolean;
  workers: number;
  queue_depth: number;
  agents: number;
  active_agents: number;
  degraded: boolean;
  degraded_reason: string | null;
  default_model: { provider: string; model: string } | null;
}

/** A WebSocket event; see the manual's page on live events. */
export interface LiveEvent {
  type: string;
  agent_id?: string;
  mission_id?: string;
  [member: string]: unknown;
}

export interface Pulse {
  timestamp: number;
  nodes: { id: string; status: number; battery: number; signal: number }[];
  edges: { source: string; target: string }[];
}

/** A script or a specialist that an agent offers for later missions. */
export interface Proposal {
  id: string;
  type: "skill" | "specialist";
  name: string;
  description: string;
  agent_id: string;
  mission_id: string;
  created_at: string;
  payload: Partial<Record<"code" | "previous_code" | "language" | "role" | "task", string>> & {
    schema?: object;
    skills?: string[];
  };
  tool?: { approval: string; permissions: string[] };
}
