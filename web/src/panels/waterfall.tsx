/** Where a mission's time went: #/waterfall/MISSION, or #/waterfall for the newest. */
import { signal, useSignal } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { api, path } from "../core/api";
import { CHANGED } from "../core/engine";
import { duration, words } from "../core/format";
import { useResource } from "../core/resource";
import { href } from "../core/tabs";
import type { Mission, Page } from "../core/types";
import { journalOf } from "../pages/missions/journal";
import { missionTitle } from "../pages/missions/MissionTable";
import { useNow } from "../pages/missions/watch";
import type { PageProps } from "../shell/pages";
import { Button } from "../ui/Button";
import { Await, Empty } from "../ui/parts";
import { rowsOf, type Row } from "./waterfall-rows";
import "./waterfall.css";

/** As in waterfall.css. */
const ROW_PX = 18;
const SPARE_ROWS = 8;
const GROW_MS = 200;

const runsOnly = signal(false);

/** Only the rows in view are drawn, however long the mission. */
function Bars({ rows, missionId }: { rows: Row[]; missionId: string }) {
  const box = useRef<HTMLDivElement>(null);
  const top = useSignal(0);
  const height = useSignal(0);
  const whole = rows[0]!.span;
  const now = useNow(whole.end === undefined, GROW_MS);
  const total = Math.max((whole.end ?? now) - whole.start, 1);
  const first = Math.max(0, Math.min(Math.floor(top.value / ROW_PX), rows.length) - SPARE_ROWS);
  const seen = rows.slice(first, first + Math.ceil(height.value / ROW_PX) + 2 * SPARE_ROWS);

  useLayoutEffect(() => {
    const sizes = new ResizeObserver(([entry]) => (height.value = entry!.contentRect.height));
    sizes.observe(box.current!);
    return () => sizes.disconnect();
  }, []);

  return (
    <div
      class="waterfall-scroll"
      ref={box}
      role="group"
      aria-label="Spans"
      tabIndex={0}
      onScroll={(event) => (top.value = event.currentTarget.scrollTop)}
    >
      <ol style={{ height: rows.length * ROW_PX, paddingTop: first * ROW_PX }}>
        {seen.map(({ kind, name, level, span, runId }, at) => {
          const ms = Math.max((span.end ?? now) - span.start, 0);
          const left = Math.min((span.start - whole.start) / total, 1) * 100;
          const offset = duration(span.start - whole.start);
          return (
            <li
              key={first + at}
              class={`waterfall-${kind} is-${span.status}`}
              title={`${name}: ${words(span.status)}, from ${offset} for ${duration(ms)}`}
            >
              <span class="clip" style={{ "--level": level }}>
                {kind === "run" ? <a href={href("missions", missionId, runId)}>{name}</a> : name}
              </span>
              <span class="waterfall-track">
                <span
                  style={{
                    left: `${left}%`,
                    width: `${Math.min((ms / total) * 100, 100 - left)}%`,
                  }}
                />
              </span>
              <span class="waterfall-time">{duration(ms)}</span>
            </li>
          );
        })}
      </ol>
    </div>
  );
}

function Chart({ mission }: { mission: Mission }) {
  const { id } = mission;
  const journal = useMemo(() => journalOf(id), [id]);

  // The end of a span does not say whose it is.
  const fetched = useResource(() => journal.catchUp(), [journal], {
    on: ["agent:status", "trace:span_update", "mission:finished"],
    when: ({ mission_id }) => (mission_id ? mission_id === id : !journal.ended),
  });
  const rows = useMemo(
    () => rowsOf(journal, runsOnly.value),
    [journal.version.value, runsOnly.value],
  );

  return (
    <div class="fill waterfall">
      <div class="waterfall-head">
        <a class="clip grow" href={href("missions", id)}>
          {missionTitle(mission)}
        </a>
        <span class="waterfall-key">
          <span class="waterfall-run">Run</span>
          <span class="waterfall-model">Model call</span>
          <span class="waterfall-tool">Tool</span>
        </span>
        <Button
          kind="quiet"
          pressed={runsOnly.value}
          onClick={() => (runsOnly.value = !runsOnly.value)}
        >
          Runs only
        </Button>
      </div>
      <Await from={fetched}>
        {() =>
          rows.length > 0 ? <Bars rows={rows} missionId={id} /> : <Empty title="Not started yet" />
        }
      </Await>
    </div>
  );
}

export default function Waterfall({ place }: PageProps) {
  const id = place.parts[0];
  const mission = useResource(
    async () =>
      id
        ? api.get<Mission>(path`/missions/${id}`)
        : ((await api.get<Page<Mission>>("/missions?per_page=1")).data[0] ?? null),
    [id],
    { on: id ? ["mission:erased"] : [CHANGED] },
  );

  if (mission.error.value?.status === 404) return <Empty title="There is no such mission" />;
  if (mission.data.value?.erased) return <Empty title="This mission was erased" />;
  return (
    <Await from={mission}>
      {(found) =>
        found ? (
          <Chart key={found.id} mission={found} />
        ) : (
          <Empty title="No missions yet">Runs, model calls and tools appear here.</Empty>
        )
      }
    </Await>
  );
}
