/** What every page needs to know of the engine, and the actions that several offer. */
import { computed, effect, signal } from "@preact/signals";
import { api, path, type Outcome } from "./api";
import { listen, signedIn } from "./live";
import { Resource } from "./resource";
import { engineUrl } from "./settings";
import type { Agent, Approval, Cluster, Health, Proposal } from "./types";

/** The engine sends this after any change made through the API. */
export const CHANGED = "engine:changed";

/** Events after which a mission may read differently. */
export const MISSION_EVENTS = [CHANGED, "agent:status", "mission:finished"] as const;

export const agents = new Resource(() => api.all<Agent>("/agents"), { on: MISSION_EVENTS });
export const clusters = new Resource(() => api.all<Cluster>("/clusters"), {
  on: [CHANGED, "mission:finished"],
});
export const pending = new Resource(() => api.all<Approval>("/oversight/pending"), {
  on: [CHANGED, "oversight:new", "oversight:decision", "mission:finished", "agent:task_failed"],
});
export const proposals = new Resource(() => api.get<Proposal[]>("/skills/proposals"), {
  on: [CHANGED, "agent:message", "mission:finished"],
});
export const LESSONS_CHANGED = "lessons:changed";
export const pendingLessons = new Resource(() => api.all<unknown>("/lessons?status=pending"), {
  on: [LESSONS_CHANGED],
});
export const health = new Resource(() => api.get<Health>("/engine/health"), {
  on: [CHANGED, "engine:health"],
});

effect(() => {
  if (!signedIn.value || !engineUrl.value) return;
  const stops = [agents, clusters, pending, proposals, pendingLessons, health].map((resource) =>
    resource.watch(),
  );
  return () => stops.forEach((stop) => stop());
});

type Heartbeat = Record<"uptime" | "cpu" | "memory" | "maxMemory" | "latency" | "tpm", number>;

/** The latest engine:health event. */
export const heartbeat = signal<Heartbeat | null>(null);
listen(["engine:health"], (event) => (heartbeat.value = event as unknown as Heartbeat));

/** "MODEL at PROVIDER", for agents that name none. Empty while there is none. */
export const defaultModel = computed(() => {
  const route = health.data.value?.default_model;
  return route ? `${route.model} at ${route.provider}` : "";
});

// The engine finds Ollama's models by itself, and no event says so.
effect(() => {
  if (defaultModel.value && agents.data.peek()) agents.invalidate();
});

/** By all the agents, ever. */
export const totalSpent = computed(() =>
  agents.data.value?.reduce((sum, agent) => sum + agent.costUsd, 0),
);

export const agentName = (id: string): string =>
  agents.data.value?.find((agent) => agent.id === id)?.name ?? id;

export const clusterName = (id: string): string =>
  clusters.data.value?.find((cluster) => cluster.id === id)?.name ?? id;

export interface Task {
  message: string;
  name?: string;
  cluster_id?: string;
  department?: string;
  budget_usd?: number | null;
  budget_tokens?: number;
  budget_secs?: number;
  safe_mode?: boolean;
  expect?: object;
  /** The mission whose conversation this one carries on. */
  follows?: string;
  slot?: number;
  skill?: string;
  analysis?: boolean;
  cite?: boolean;
  images?: { data: string }[];
  context_files?: string[];
}

export type Started = Outcome & { mission_id: string };

export const startMission = (agentId: string, task: Task) =>
  api.post<Started>(path`/agents/${agentId}/tasks`, task);

export const setPaused = (agentId: string, paused: boolean) =>
  api.post(path`/agents/${agentId}/${paused ? "pause" : "resume"}`);

export const killMissions = () => api.post<{ cancelled_missions: number }>("/engine/kill");
