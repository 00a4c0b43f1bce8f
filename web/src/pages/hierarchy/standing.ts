/** How an agent fares: what it has spent, and what keeps it from working. */
import { api } from "../../core/api";
import { agents, MISSION_EVENTS } from "../../core/engine";
import { count, plural } from "../../core/format";
import { useResource } from "../../core/resource";
import type { Agent, Period } from "../../core/types";

interface Quota {
  entity_id: string;
  used_usd: number;
}

export const periodWords: Record<Period, string> = {
  never: "",
  daily: " today",
  monthly: " this month",
};

/** Gives what counts against an agent's budget, if that is known yet. An agent's own cost is for
 * all time, so one whose budget resets needs its quota. */
export function useSpending(): (agent: Agent) => number | undefined {
  const needed = agents.data.value?.some((agent) => agent.reset_period !== "never");
  const quotas = useResource(
    async () =>
      needed
        ? (await api.get<{ agent_quotas: Quota[] }>("/oversight/security/quotas")).agent_quotas
        : [],
    [needed],
    { on: MISSION_EVENTS, every: 60_000 },
  ).data.value;

  return ({ id, costUsd, reset_period }) =>
    reset_period === "never" ? costUsd : quotas?.find((one) => one.entity_id === id)?.used_usd;
}

export interface Trouble {
  label: string;
  reason: string;
}

function budgetReason({ budgetUsd, budget_tokens }: Agent, spent: number | undefined): string {
  if (budgetUsd === 0 && budget_tokens === null) return "Its budget allows no spending.";
  if (budget_tokens === null || (spent !== undefined && budgetUsd && spent >= budgetUsd))
    return "It has spent its dollar budget.";
  return `It has used its budget of ${count(budget_tokens)} tokens.`;
}

export function troublesOf(agent: Agent, spent: number | undefined): Trouble[] {
  const troubles: Trouble[] = [];
  if (agent.degraded_reason) troubles.push({ label: "Degraded", reason: agent.degraded_reason });
  if (agent.model_notice) troubles.push({ label: "Retired model", reason: agent.model_notice });
  if (!agent.isHealthy)
    troubles.push({
      label: "Failing",
      reason: `${plural(agent.failureCount, "failure")} in a row.`,
    });
  if (agent.isBankrupt)
    troubles.push({ label: "Out of budget", reason: budgetReason(agent, spent) });
  return troubles;
}
