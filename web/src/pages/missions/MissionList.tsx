import { useEffect, useRef } from "preact/hooks";
import { api, query } from "../../core/api";
import { agents, clusters, MISSION_EVENTS } from "../../core/engine";
import { plural, words } from "../../core/format";
import { useResource } from "../../core/resource";
import { go, href } from "../../core/tabs";
import type { Mission, Page } from "../../core/types";
import { Button } from "../../ui/Button";
import { Await, Card, Empty, Pager } from "../../ui/parts";
import { ClusterCard } from "./ClusterCard";
import { MissionTable } from "./MissionTable";

const STATUSES = [
  "running",
  "waiting",
  "queued",
  "completed",
  "failed",
  "cancelled",
  "budget_exceeded",
];
const TYPING_MS = 200;

/** The list's filters, as the address holds them. */
export type Filters = Record<"q" | "status" | "cluster" | "agent" | "page", string | null>;

export const filtersOf = (given: URLSearchParams): Filters => ({
  q: given.get("q"),
  status: given.get("status"),
  cluster: given.get("cluster"),
  agent: given.get("agent"),
  page: given.get("page"),
});

export function newMissionAddress(filters: Filters): string {
  return `${href("missions")}?new${query(filters).replace("?", "&")}`;
}

function Choice(props: {
  label: string;
  any: string;
  value: string | null;
  options: { id: string; name: string }[] | undefined;
  onChange: (id: string) => void;
}) {
  const { value, options = [] } = props;

  // A deleted cluster or agent still has its missions.
  const gone = value && !options.some(({ id }) => id === value) ? [{ id: value, name: value }] : [];
  return (
    <select
      class="input"
      aria-label={props.label}
      value={value ?? ""}
      onChange={(event) => props.onChange(event.currentTarget.value)}
    >
      <option value="">{props.any}</option>
      {[...options, ...gone].map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ))}
    </select>
  );
}

export function MissionList({ filters }: { filters: Filters }) {
  const { q, status, cluster, agent, page } = filters;
  const change = (changes: Partial<Filters>) =>
    go(href("missions") + query({ ...filters, page: null, ...changes }), { replace: true });

  // One resource serves every filter, so the rows stay in place until the next have come.
  const wanted = useRef("");
  const missions = useResource(() => api.get<Page<Mission>>(wanted.current), [], {
    on: MISSION_EVENTS,
    every: 5000,
  });
  const route = `/missions${query({ q: q?.trim(), status, cluster_id: cluster, agent_id: agent, page })}`;
  const typing = useRef(false);
  wanted.current = route;
  useEffect(() => {
    const timer = setTimeout(missions.refresh, typing.current ? TYPING_MS : 0);
    typing.current = false;
    return () => clearTimeout(timer);
  }, [route]);

  const chosen = clusters.data.value?.find(({ id }) => id === cluster);
  const total = missions.data.value?.total;
  const empty =
    q || status || agent || page ? (
      <Empty icon="search" title="No missions match">
        <Button onClick={() => change({ q: null, status: null, agent: null })}>
          Clear the filters
        </Button>
      </Empty>
    ) : (
      <Empty icon="target" title={cluster ? "No missions in this cluster yet" : "No missions yet"}>
        Give an agent a goal, and watch its team work on it.
        <Button needs="operator" href={newMissionAddress(filters)}>
          Start a mission
        </Button>
      </Empty>
    );

  return (
    <>
      <div class="row mission-filters" role="search">
        <input
          class="input"
          type="search"
          aria-label="Search missions"
          placeholder="Search missions"
          value={q ?? ""}
          onInput={(event) => {
            typing.current = true;
            change({ q: event.currentTarget.value });
          }}
        />
        <Choice
          label="Status"
          any="Any status"
          value={status}
          options={STATUSES.map((id) => ({ id, name: words(id) }))}
          onChange={(status) => change({ status })}
        />
        <Choice
          label="Cluster"
          any="Any cluster"
          value={cluster}
          options={clusters.data.value}
          onChange={(cluster) => change({ cluster })}
        />
        <Choice
          label="Agent"
          any="Any agent"
          value={agent}
          options={agents.data.value}
          onChange={(agent) => change({ agent })}
        />
        <small class="muted">{total !== undefined && plural(total, "mission")}</small>
      </div>
      {chosen && <ClusterCard key={chosen.id} cluster={chosen} />}
      <Card flush>
        <Await from={missions}>
          {(found) => (
            <>
              <MissionTable missions={found.data} empty={empty} />
              <Pager of={found} onPage={(to) => change({ page: `${to}` })} />
            </>
          )}
        </Await>
      </Card>
    </>
  );
}
