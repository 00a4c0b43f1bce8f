/** The model store, as the API shows it. */
import { api, path } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { usePolling } from "../../core/polling";
import { useResource } from "../../core/resource";

export const STORE = "/infra/model-store";

export interface Offer {
  id: string;
  name: string;
  provider: string;
  description: string | null;
  tags: string[];
  /** What to pull. */
  tag: string;
  size_bytes: number | null;
  fit: "gpu" | "cpu" | "no" | "unknown";
  fit_why: string | null;
  installed: boolean;
  estimated?: boolean;
}

export interface Pull {
  id: string;
  tag: string;
  status: "queued" | "running" | "completed" | "failed" | "cancelled";
  step: string | null;
  completed_bytes: number | null;
  total_bytes: number | null;
  error: string | null;
  created_at: string;
}

const POLL_MS = 700;

/** In thousands, as Ollama and the engine's own sentences count. */
export const amount = (bytes: number): string =>
  bytes < 1e9 ? `${Math.round(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;

export const isUnderWay = ({ status }: Pull): boolean => ["queued", "running"].includes(status);

/** No event tells of a download's progress, so it is asked for while there is one. */
export function usePulls() {
  const list = useResource(() => api.get<Pull[]>(`${STORE}/pulls`), [], { on: [CHANGED] });

  usePolling(list, list.data.value?.some(isUnderWay), POLL_MS);

  return {
    list,
    start: (tag: string) => api.post(`${STORE}/pull`, { tag }).then(list.refresh),
    cancel: (id: string) => api.delete(STORE + path`/pulls/${id}`).finally(list.refresh),
  };
}

export type Pulls = ReturnType<typeof usePulls>;

/** The download of `tag` that is under way. */
export const pullOf = ({ list }: Pulls, tag: string): Pull | undefined =>
  list.data.value?.find((pull) => pull.tag === tag && isUnderWay(pull));
