/** What keeps an agent from working. */
import { count, plural } from "../../core/format";
import type { Agent } from "../../core/types";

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
