/** Sources as the engine shows them. */
import { usePolling } from "../../core/polling";
import type { Resource } from "../../core/resource";
import type { Tone } from "../../ui/parts";
import type { Scope } from "./scopes";

export const FILE_STATUSES = {
  reading: { label: "Reading", tone: "busy" },
  failed: { label: "Failed", tone: "bad" },
  partial: { label: "Partly read", tone: "warn" },
  waiting: { label: "Waiting", tone: "plain" },
  skipped: { label: "Skipped", tone: "plain" },
  indexed: { label: "Indexed", tone: "good" },
} satisfies Record<string, { label: string; tone: Tone }>;

export type FileStatus = keyof typeof FILE_STATUSES;

export interface Source extends Scope {
  id: string;
  uri: string;
  status: "idle" | "syncing" | "error";
  error: string | null;
  last_sync_at: string | null;
  next_sync_at: string | null;
  current_file: string | null;
  file_count: number;
  total_bytes: number;
  passages: number;
  files: Record<FileStatus, number>;
}

/** A sync sends no events, so it is polled for as long as it lasts. */
export function useWhileSyncing(sources: Resource<Source[]>): void {
  const syncing = sources.data.value?.some(({ status }) => status === "syncing");

  usePolling(sources, syncing, 500);
}
