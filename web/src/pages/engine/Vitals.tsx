/** The engine's health, its queue and its workers. */
import { api } from "../../core/api";
import { defaultModel, health, heartbeat } from "../../core/engine";
import { count, duration } from "../../core/format";
import { link } from "../../core/live";
import { useResource, type Resource } from "../../core/resource";
import { may } from "../../core/rights";
import { Await, Card, Empty, Meter, Stat } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";

interface Worker {
  id: string;
  slots: number;
  runs: number;
}

interface Staffing {
  workers: Worker[];
  queue_depth: number;
  live_runs: { queued: number; running: number; waiting: number };
}

type Props = { workers: Resource<Staffing | undefined> };

export const useWorkers = () =>
  useResource(
    async () => (may("viewer everywhere") ? api.get<Staffing>("/engine/workers") : undefined),
    [],
    {
      on: ["mission:finished"],
      every: 1500,
    },
  );

const UNKNOWN = "–";

export function Vitals({ workers }: Props) {
  const online = link.value === "online";
  const staffing = online ? workers.data.value : undefined;
  const machine = online ? heartbeat.value : null;

  return (
    <Await from={health}>
      {({ ready, degraded, version }) => (
        <div class="card engine-vitals">
          <Stat
            label="Health"
            value={
              link.value === "offline"
                ? "Offline"
                : degraded
                  ? "Degraded"
                  : ready
                    ? "Ready"
                    : "Starting"
            }
            note={machine ? `Up ${duration(machine.uptime * 1000)}` : `Version ${version}`}
          />
          <Stat
            label="Queue depth"
            value={staffing ? count(staffing.queue_depth) : UNKNOWN}
            note="Runs not yet started"
          />
          <Stat
            label="Running"
            value={staffing ? count(staffing.live_runs.running) : UNKNOWN}
            note={staffing && `${count(staffing.live_runs.waiting)} more waiting`}
          />
          <Stat
            label="Last commit"
            value={machine ? duration(machine.latency) : UNKNOWN}
            note="To the database"
          />
          <Stat
            label="Machine load"
            value={machine ? `${Math.round(machine.cpu)}%` : UNKNOWN}
            note="Of all its cores"
          />
          <Stat
            label="Memory"
            value={machine ? `${machine.memory.toFixed(1)} GiB` : UNKNOWN}
            note={machine && `Of ${machine.maxMemory.toFixed(1)}, with caches`}
          />
        </div>
      )}
    </Await>
  );
}

const columns: Column<Worker>[] = [
  { title: "Worker", kind: "main", cell: ({ id }) => <span class="mono">{id}</span> },
  { title: "Runs", kind: "number", cell: ({ runs }) => count(runs) },
  { title: "Slots", kind: "number", cell: ({ slots }) => count(slots) },
  {
    title: "In use",
    cell: ({ id, runs, slots }) => <Meter used={runs} of={slots} label={`Slots in use on ${id}`} />,
  },
];

export function Workers({ workers }: Props) {
  const model = defaultModel.value;
  return (
    <Card
      flush
      title="Workers"
      actions={model && <small class="engine-model clip">Default model: {model}</small>}
    >
      <Await from={workers}>
        {(staffing) =>
          staffing && (
            <Table
              label="Workers"
              columns={columns}
              rows={staffing.workers}
              keyOf={({ id }) => id}
              empty={
                <Empty title="No worker is connected">Tasks wait in the queue until one is.</Empty>
              }
            />
          )
        }
      </Await>
    </Card>
  );
}
