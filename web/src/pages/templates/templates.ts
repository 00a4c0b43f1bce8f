/** Templates as the engine describes them, and what the pages ask of it. */
import { api, path, query } from "../../core/api";
import { agents, CHANGED, clusters, pending } from "../../core/engine";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import type { Approval } from "../../core/types";

export const ROUTE = "/engine/templates";

export interface Source {
  repository_url: string;
  path: string;
}

export interface Entry extends Source {
  id: string;
  name: string;
  description: string | null;
  industry: string | null;
  tags: string[];
  company_size: number | null;
  builtin: boolean;
  /** Its cluster's id. */
  installed: string | null;
}

export interface Catalogue {
  templates: Entry[];
  registry: { url: string | null; fetched_at: string | null };
}

export interface Member {
  id: string;
  template_id: string;
  name: string;
  role: string;
  description: string | null;
  system_prompt: string | null;
  reports_to: string | null;
  skills: string[];
  mcp_tools: string[];
  workflows: string[];
  requires_oversight: boolean;
  budget_usd: number | null;
  model: string | null;
  wanted_model: string | null;
}

export interface Server {
  id: string;
  command: string | null;
  args: string[] | null;
  url: string | null;
  cwd: string | null;
  /** The variables' names. Their values are in its hold. */
  env: string[];
  secrets: string[] | null;
}

export interface Script {
  name: string;
  description: string;
  code: string;
  execution_command?: string;
  files?: Record<string, string>;
  permissions?: string[];
}

export interface Template extends Source {
  name: string;
  description: string | null;
  version: string | null;
  author: string | null;
  industry: string | null;
  company_size: number | null;
  swarm: object;
  commit: string | null;
  digest: string;
  cluster_id: string;
  lead: string;
  agents: Member[];
  workflows: { name: string; steps: string[] }[];
  knowledge: { title: string }[];
  samples: { path: string; size: number }[];
  mcp_servers: Server[];
  scripts: Script[];
  schedules: { id: string | null; name: string; prompt: string; cron_expr: string }[];
  first_task: { agent_id: string; message: string } | null;
  holds: { kind: string; subject: string; detail: string }[];
  unknown_skills: string[];
  warnings: string[];
  /** Of an upgrade. */
  changes?: string[];
  kept?: string[];
  installed_at?: string;
}

export interface Installing {
  status: "ok" | "pending";
  message: string;
  approval_id?: string;
  template: Template;
}

const NEWS = { on: [CHANGED, "oversight:decision"] };

export const useCatalogue = () => useResource(() => api.get<Catalogue>(ROUTE), [], NEWS);
export const useInstalled = () =>
  useResource(() => api.get<Template[]>(`${ROUTE}/installed`), [], NEWS);

export const installedRoute = (cluster: string) => ROUTE + path`/installed/${cluster}`;

export const sameSource = (one: Source, other: Source): boolean =>
  one.repository_url === other.repository_url && one.path === other.path;

const templateIn = (approval: Approval) => approval.tool_call.params as unknown as Template;

/** The request in Oversight that holds back a template that fits, if there is one. */
export const heldFor = (fits: (template: Template) => boolean): Approval | undefined =>
  pending.data.value?.find((one) => one.type === "template_install" && fits(templateIn(one)));

export const previewAddress = (source: Source, cluster?: string) =>
  href("templates") + query({ from: source.repository_url, path: source.path, cluster });

/** After a change of ours, without waiting for the engine's event. */
export const refreshTeams = () =>
  Promise.all([agents.refresh(), clusters.refresh(), pending.refresh()]);

export const isFetched = ({ repository_url }: Source) => /^https?:/i.test(repository_url);

export const originOf = ({ repository_url, path, commit }: Template): string =>
  repository_url === "builtin"
    ? "A starter kit, built in"
    : [repository_url, path, commit?.slice(0, 10)].filter(Boolean).join(" · ");
