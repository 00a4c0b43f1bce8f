import { api } from "./api";
import { CHANGED } from "./engine";
import { useResource } from "./resource";

interface Rules {
  auto_approve_safe_skills: boolean;
  privacy_mode: boolean;
  max_agents: number;
}

const ROUTE = "/oversight/settings";

/** The engine's switches, and a way to change them. */
export function useRules() {
  const rules = useResource(() => api.get<Rules>(ROUTE), [], { on: [CHANGED] });
  const change = (changes: Partial<Rules>) => api.put(ROUTE, changes).then(rules.refresh);
  return [rules, change] as const;
}
