/** What counts against a budget now. */
import { api } from "./api";
import { agents, MISSION_EVENTS } from "./engine";
import { useResource } from "./resource";
import type { Agent, Period } from "./types";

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
