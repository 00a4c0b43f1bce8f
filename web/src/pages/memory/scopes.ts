/** Whose memory something is in. */
import { path } from "../../core/api";
import { agentName, agents, clusterName, clusters } from "../../core/engine";

export interface Scope {
  scope: string;
  owner?: string | null;
}

/** As the value of a choice, such as "agent/2". */
export const scopeFrom = (choice: string): Scope => {
  const [scope = "", ...owner] = choice.split("/");
  return { scope, owner: owner.join("/") };
};

export function scopeName({ scope, owner }: Scope): string {
  if (!owner) return "Global";
  if (scope === "agent") return `Agent: ${agentName(owner)}`;
  return scope === "cluster" ? `Cluster: ${clusterName(owner)}` : "A mission's findings";
}

export const scopeChoices = (): [string, string][] =>
  [
    "global",
    ...(clusters.data.value ?? []).map(({ id }) => `cluster/${id}`),
    ...(agents.data.value ?? []).map(({ id }) => `agent/${id}`),
  ].map((choice) => [choice, scopeName(scopeFrom(choice))]);

export function notesRoute({ scope, owner }: Scope): string {
  if (!owner) return "/memory/notes";
  return scope === "agent" ? path`/agents/${owner}/memories` : path`/clusters/${owner}/memories`;
}
