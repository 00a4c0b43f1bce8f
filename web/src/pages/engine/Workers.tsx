/** The workers: who takes runs, who is on the way out, and who was turned away. */
import { api, path } from "../../core/api";
import { defaultModel } from "../../core/engine";
import { count } from "../../core/format";
import { useResource, type Resource } from "../../core/resource";
import { may } from "../../core/rights";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Await, Badge, Card, Empty, Meter, Notice, Time } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";

const STATES = {
  ready: ["good", "Ready"],
  leaving: ["busy", "Leaving"],
  silent: ["warn", "Silent"],
} as const;

interface Worker {
  id: string;
  host: string;
  guest: boolean;
  state: keyof typeof STATES;
  slots: number;
  runs: number;
}

interface Staffing {
  workers: Worker[];
  departing: Worker[];
  refused: { id: string; host: string; reason: string; at: string }[];
  queue_depth: number;
  live_runs: { queued: number; running: number; waiting: number };
}

export type Props = { workers: Resource<Staffing | undefined> };

export const useWorkers = () =>
  useResource(
    async () => (may("viewer everywhere") ? api.get<Staffing>("/engine/workers") : undefined),
    [],
    { on: ["mission:finished"], every: 1500 },
  );

async function dismiss({ id }: Worker) {
  const text = "It finishes its calls in flight, hands its runs to the others, and exits.";
  if (await confirm({ title: `Ask ${id} to leave?`, text, action: "Ask to leave" }))
    await api.post(path`/engine/workers/${id}/drain`);
}

const columns: Column<Worker>[] = [
  { title: "Worker", kind: "main", cell: ({ id }) => <span class="mono">{id}</span> },
  { title: "Host", minor: true, cell: ({ host }) => host },
  {
    title: "State",
    cell: ({ state }) => <Badge tone={STATES[state][0]}>{STATES[state][1]}</Badge>,
  },
  { title: "Runs", kind: "number", cell: ({ runs }) => count(runs) },
  { title: "Slots", kind: "number", minor: true, cell: ({ slots }) => count(slots) },
  {
    title: "In use",
    minor: true,
    cell: ({ id, runs, slots }) =>
      slots > 0 && <Meter used={runs} of={slots} label={`Slots in use on ${id}`} />,
  },
  {
    title: "Actions",
    kind: "actions",
    cell: (worker) =>
      worker.guest &&
      worker.state === "ready" &&
      may("admin") && (
        <Button kind="quiet" onClick={() => dismiss(worker)}>
          Ask to leave
        </Button>
      ),
  },
];

export function Workers({ workers }: Props) {
  const model = defaultModel.value;
  return (
    <>
      {workers.data.value?.refused.map(({ host, reason, at }) => (
        <Notice key={host} tone="warn">
          <strong>A worker on {host} was refused</strong> <Time at={at} />. {reason}
        </Notice>
      ))}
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
                rows={[...staffing.workers, ...staffing.departing]}
                keyOf={({ id }) => id}
                empty={
                  <Empty title="No worker is connected">
                    Tasks wait in the queue until one is. Add one with <code>tadpole worker</code>.
                  </Empty>
                }
              />
            )
          }
        </Await>
      </Card>
    </>
  );
}
