/** Plans as the API has them. See the manual's page on plans. */
import { ApiError } from "../../core/api";
import type { Status } from "../../core/types";
import type { Values } from "../../ui/Form";
import { schemaFault, type Expect } from "../expect/expect";

/** A step as it is written. */
export interface Written {
  id: string;
  task: string;
  agent?: string;
  depends_on: string[];
  retries?: number;
  expect?: Expect;
  /** Of a saved workflow's step, and only kept. */
  config?: unknown;
}

export type StepStatus = "pending" | "skipped" | Exclude<Status, "queued" | "waiting">;

export interface PlanStep extends Written {
  title: string | null;
  agent_name: string | null;
  status: StepStatus;
  tries: number;
  run_id: number | null;
  /** Its run's, which is an earlier one if the step was carried over. */
  mission_id: string | null;
  carried: boolean;
  output: string | null;
  error: string | null;
  cost_usd: number;
  started_at: string | null;
  finished_at: string | null;
}

export interface Plan {
  id: number;
  kind: "plan" | "procedure" | "batch";
  name: string | null;
  run_id: number;
  edited: boolean;
  status: "review" | Exclude<Status, "queued" | "waiting">;
  /** The mission that took up what this left undone. */
  retried_in: string | null;
  counts: Partial<Record<StepStatus, number>>;
  steps: PlanStep[];
}

export const labelOf = (step: PlanStep): string => step.title || step.id;

export const isUndone = (status: StepStatus): boolean =>
  !["pending", "running", "completed"].includes(status);

/** Amber is for what needs a person, so a step that waits for its turn is not called "pending". */
export const standingOfStep = (status: StepStatus): string =>
  status === "pending" ? "not_started" : status;

const refusal = (text: string) => new ApiError(text, 422);

/** What the API takes in a step, and what it shows one with. A misspelt member must not be lost. */
const MEMBERS = new Set(
  `id task agent agent_id depends_on dependencies retries expect closes config title agent_name status tries
  run_id mission_id carried output error cost_usd started_at finished_at`.split(/\s+/),
);
const isMember = (name: string) =>
  MEMBERS.has(name.replace(/[A-Z]/g, (big) => `_${big.toLowerCase()}`));

function stepOf(given: unknown, at: number): Written {
  const step = (given ?? {}) as Record<string, unknown>;
  const { id, task, retries, config } = step;
  const agent = step.agent ?? step.agent_id ?? step.agentId;
  const needs = step.depends_on ?? step.dependsOn ?? step.dependencies ?? [];

  if ((typeof id !== "string" && typeof id !== "number") || typeof task !== "string")
    throw refusal(`Step ${at + 1} needs an "id" and a "task", both as text.`);
  const unknown = Object.keys(step).find((name) => !isMember(name));
  if (unknown !== undefined)
    throw refusal(
      `Step "${id}" has "${unknown}", which is not known. Use: id, task, agent, depends_on, retries, expect.`,
    );
  if (!Array.isArray(needs)) throw refusal(`The "depends_on" of step "${id}" must be a list.`);
  return {
    id: `${id}`,
    task,
    agent: agent == null || agent === "" ? undefined : String(agent),
    depends_on: needs.map(String),
    retries: retries == null ? undefined : Number(retries),
    expect: step.expect ?? undefined,
    config: config ?? undefined,
  };
}

/** A list of steps, or an object with one as `steps`, in any spelling that the API takes. */
export function stepsIn(given: unknown): Written[] {
  const list = Array.isArray(given) ? given : (given as { steps?: unknown } | null)?.steps;
  if (!Array.isArray(list) || list.length === 0)
    throw refusal('A plan is a list of steps, or an object with such a list as "steps".');
  return list.map(stepOf);
}

export function parseSteps(text: string): Written[] {
  try {
    return stepsIn(JSON.parse(text));
  } catch (error) {
    throw error instanceof SyntaxError ? refusal(`The plan is not JSON: ${error.message}`) : error;
  }
}

/** What a StepsEditor in the form holds. The engine checks the rest. */
export function stepsFrom(values: Values): Written[] {
  const steps = parseSteps(values.raw("plan_json"));
  steps.forEach(({ id, task, expect }, at) => {
    if (!id.trim()) throw refusal(`Step ${at + 1} has no id.`);
    if (!task.trim()) throw refusal(`Step "${id}" has no task.`);
    if (schemaFault(expect)) throw refusal(`Step "${id}": ${schemaFault(expect)}`);
  });
  return steps;
}
