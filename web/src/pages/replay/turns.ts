/** A mission's turns, as the API replays them. */
import { api, path, query } from "../../core/api";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import type { Page } from "../../core/types";
import type { Usage } from "../missions/journal";

export interface Call {
  name: string;
  arguments: string;
  result: string | null;
  /** Only if the result is cut. */
  result_bytes?: number;
  failed: boolean;
  decisions: { decision: string; by: string | null }[];
}

export interface Turn {
  position: number;
  run_id: number;
  agent_name: string;
  step_label: string | null;
  turn: number;
  model: string;
  inherited: boolean;
  system?: string;
  task?: string;
  instruction: string | null;
  failures: string[];
  /** Null if no reply came. */
  text: string | null;
  reasoning?: string | null;
  calls: Call[];
  check?: { outcome: string; checks: { passed: boolean; detail?: string }[] };
  usage?: Usage | null;
  cost_usd: number;
}

export const PER_PAGE = 20;

export const pageOf = (position: number): number => Math.ceil(position / PER_PAGE);

/** One page of a mission's turns, or of one run's. */
export const fetchTurns = (missionId: string, page: number, runId?: number | string | null) =>
  api.get<Page<Turn>>(
    path`/missions/${missionId}/replay` + query({ run_id: runId, page, per_page: PER_PAGE }),
  );

export const useTurns = (missionId: string, page: number, runId?: string | null) =>
  useResource(() => fetchTurns(missionId, page, runId), [missionId, page, runId]);

export const replayAddress = (missionId: string, at?: number, run?: string | null): string =>
  href("missions", missionId, "replay") + query({ run, at });

export const compareAddress = (left: string, right?: string): string =>
  href("missions", left, "compare", ...(right ? [right] : []));
