/** The mesh, as the API shows it. */
import { api, path } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { plural } from "../../core/format";
import { useResource } from "../../core/resource";
import { toast } from "../../ui/toast";
import type { Pull } from "../store/store";

export const NODES = "/infra/nodes";
export const NEWS = { on: [CHANGED, "mesh:changed"], every: 10_000 };

export interface Mesh {
  id: string | null;
  enabled: boolean;
  discovery: boolean;
  isolated: boolean;
  name: string;
  address: string | null;
  sync_secs: number;
  open_invitations: number;
  problems: string[];
}

export interface Terms {
  allow: string[];
  cluster_id: string | null;
  budget_usd: number | null;
}

export interface RemoteAgent {
  id: string;
  name?: string;
  role?: string;
  status: string;
  takes_tasks?: boolean;
}

export interface RemoteMission {
  id: string;
  title?: string;
  status: string;
  agent_id?: string | null;
  created_at: string;
  yours?: boolean;
}

/** What another node said of itself, so nearly any part may be missing. */
export interface Report {
  health: {
    ready?: boolean;
    degraded?: boolean;
    isolated?: boolean;
    workers?: number;
    queue_depth?: number;
  };
  allows?: string[];
  agents?: RemoteAgent[];
  missions?: RemoteMission[];
  pulls?: Pick<Pull, "id" | "tag" | "status" | "completed_bytes" | "total_bytes" | "error">[];
}

export interface MeshNode {
  id: string;
  name: string;
  address: string;
  status: "online" | "offline" | "refused" | "discovered";
  last_seen: string;
  metadata: { version: string | null };
  paired: boolean;
  error: string | null;
  terms: Terms | null;
  report: Report | null;
}

export const nodeRoute = (id: string): string => NODES + path`/${id}`;

export const useMesh = () => useResource(() => api.get<Mesh>("/mesh"), [], NEWS);

export const useNodes = () =>
  useResource(
    async () => (await api.get<MeshNode[]>(NODES)).filter(({ id }) => id !== "local"),
    [],
    NEWS,
  );

export async function discover(): Promise<void> {
  const { discovered, warnings } = await api.post<{ discovered: string[]; warnings?: string[] }>(
    `${NODES}/discover`,
  );
  if (warnings?.length) toast(warnings.join(" "), "warn");
  else toast(`Found ${plural(discovered.length, "node")}.`);
}

export const allows = ({ report }: MeshNode, what: string): boolean =>
  report?.allows?.includes(what) ?? false;
