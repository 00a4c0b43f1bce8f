/** The engine's tools, whatever their source. */
import { api } from "./api";
import { CHANGED } from "./engine";
import { useResource } from "./resource";

/** As much of JSON Schema as a form can use. A server may send anything, so all is checked. */
export type Schema = Record<string, unknown>;

export interface Tool {
  name: string;
  alias: string | null;
  description: string;
  input_schema: Schema;
  source: "builtin" | "script" | "guide" | "mcp";
  owner: string | null;
  category: string;
  policy: "allow" | "prompt" | "deny";
  always_asks: boolean;
  /** Runs get it when they need it. */
  automatic: boolean;
  agent_ids: string[];
  stats: Record<"invocations" | "success_count" | "failure_count" | "avg_latency_ms", number>;
}

/** No event tells of an MCP server's new tools, so it also looks now and then. */
export const useTools = (on: readonly string[] = []) =>
  useResource(() => api.get<Tool[]>("/skills/mcp-tools"), [], {
    on: [CHANGED, ...on],
    every: 10_000,
  });

const SOURCES = { builtin: "Built in", script: "Scripts", guide: "Guides" };

export const sourceOf = ({ source, owner }: Tool): string =>
  source === "mcp" ? `MCP: ${owner}` : SOURCES[source];

/** The tools under the name of each source, in the engine's order. */
export function bySource(tools: readonly Tool[]): [string, Tool[]][] {
  return [...new Set(tools.map(sourceOf))].map((source) => [
    source,
    tools.filter((tool) => sourceOf(tool) === source),
  ]);
}

export function matches(tool: Tool, search: string): boolean {
  const text = `${tool.name} ${tool.alias ?? ""} ${tool.description} ${sourceOf(tool)}`;
  const wanted = search.toLowerCase().split(/\s+/);
  return wanted.every((word) => text.toLowerCase().includes(word));
}

/** Whether a skill is this tool, by either name or as an MCP pattern that ends in "*". */
export function names(skill: string, tool: Tool): boolean {
  if (tool.source !== "mcp" || !skill.endsWith("*")) return [tool.name, tool.alias].includes(skill);
  // As in the engine, "mcp_git*" is the server "git" and not "github" too.
  return tool.name.startsWith(skill.slice(0, -1).replace(/^mcp_[^_]+$/, "$&_"));
}
