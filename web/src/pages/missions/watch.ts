/** Hooks that keep a mission fresh while somebody is looking at it. */
import { signal, useSignal } from "@preact/signals";
import { useContext, useEffect, useMemo } from "preact/hooks";
import { api, path } from "../../core/api";
import { MISSION_EVENTS } from "../../core/engine";
import { Shown, useResource } from "../../core/resource";
import { hasEnded, type Mission } from "../../core/types";
import { journalOf } from "./journal";
import { follow } from "./stream";

const windowVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => (windowVisible.value = !document.hidden));

/** No event says that a run has begun to wait. */
const RECHECK_MS = 1500;

const useSeen = (): boolean => useContext(Shown) && windowVisible.value;

/** The mission with its runs, and its journal. A browser has few connections to spare, so the
 * stream is open only while the mission is unfinished and in view. */
export function useMission(id: string) {
  const journal = useMemo(() => journalOf(id), [id]);
  const resource = useResource(
    async () => {
      const mission = await api.get<Mission>(path`/missions/${id}`);
      if (hasEnded(mission.status) && !mission.erased) await journal.catchUp();
      return mission;
    },
    [id],
    {
      on: [...MISSION_EVENTS, "mission:erased"],
      when: (event) => (event.mission_id ? event.mission_id === id : !journal.ended),
    },
  );
  const status = resource.data.value?.status;
  const live = useSeen() && status !== undefined && !hasEnded(status);

  useEffect(() => {
    if (!live) return;
    const stop = new AbortController();
    const recheck = setInterval(resource.invalidate, RECHECK_MS);
    void follow(journal, stop.signal).then(() => {
      if (!stop.signal.aborted) void resource.refresh();
    });
    return () => {
      stop.abort();
      clearInterval(recheck);
    };
  }, [resource, live]);

  return { resource, journal };
}

/** The time. While `ticking`, the component is redrawn this often. */
export function useNow(ticking: boolean, everyMs: number): number {
  const tick = useSignal(0);
  const seen = useSeen();

  useEffect(() => {
    if (!ticking || !seen) return;
    const timer = setInterval(() => (tick.value = Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [ticking, seen, everyMs]);
  return Math.max(tick.value, Date.now());
}
