/** Saved roles. The API calls them blueprints, and keeps their lists as strings of JSON. */
import { api } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { useResource } from "../../core/resource";

export const BLUEPRINTS = "/governance/blueprints";

export interface Role {
  id: string;
  name: string;
  department: string;
  description: string;
  skills?: string | null;
  mcpTools?: string | null;
  workflows?: string | null;
  requiresOversight?: boolean | null;
  modelId?: string | null;
}

export const useRoles = () => useResource(() => api.get<Role[]>(BLUEPRINTS), [], { on: [CHANGED] });

function listed(text?: string | null): string[] {
  try {
    const list: unknown = JSON.parse(text ?? "[]");
    return Array.isArray(list) ? list.filter((name) => typeof name === "string") : [];
  } catch {
    return [];
  }
}

export const skillsOf = (role: Role): string[] => [
  ...listed(role.skills),
  ...listed(role.mcpTools),
];

/** What a role gives an agent. With no prompt of its own, the agent follows the description. */
export const fieldsOf = (role: Role) => ({
  role: role.name,
  department: role.department,
  description: role.description,
  system_prompt: "",
  active_slot: 1,
  skills: listed(role.skills),
  mcp_tools: listed(role.mcpTools),
  workflows: listed(role.workflows),
  requires_oversight: !!role.requiresOversight,
  ...(role.modelId && { provider: "", base_url: "", model_id: role.modelId }),
});
