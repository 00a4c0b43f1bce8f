import { useSignal } from "@preact/signals";
import { api, query } from "../../core/api";
import { useResource } from "../../core/resource";
import { Button } from "../../ui/Button";
import { Await, Card, Empty, Time } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { toast } from "../../ui/toast";
import { Rest, TIME_COLUMNS } from "./bits";
import type { Result, Series } from "./results";

const CALLS = "/benchmarks/calls";
const REFRESH_MS = 10_000;
const WINDOWS = [
  [15, "Last 15 minutes"],
  [60, "Last hour"],
  [1440, "Last day"],
  [10_080, "Last week"],
] as const;

interface Recent {
  since: string;
  truncated: boolean;
  calls: Series[];
}

export function Calls({ onResult }: { onResult: (result: Result) => Promise<void> }) {
  const span = useSignal(60);
  const minutes = span.value;
  const recent = useResource(() => api.get<Recent>(CALLS + query({ minutes })), [minutes], {
    every: REFRESH_MS,
  });

  async function keep({ test_id }: Series) {
    await onResult(await api.post<Result>(CALLS, { test_id, minutes }));
    toast("The snapshot is in the timeline.");
  }

  const filter = (
    <div class="field bench-filter">
      <select
        aria-label="Period"
        value={minutes}
        onChange={(event) => (span.value = Number(event.currentTarget.value))}
      >
        {WINDOWS.map(([value, title]) => (
          <option key={value} value={value}>
            {title}
          </option>
        ))}
      </select>
    </div>
  );

  return (
    <Card flush title="Real calls" actions={filter}>
      <Await from={recent}>
        {({ calls, since, truncated }) => (
          <>
            <Table<Series>
              label="Real calls"
              rows={[...calls].sort((a, b) => a.test_id.localeCompare(b.test_id))}
              keyOf={(row) => row.test_id}
              empty={
                <Empty icon="zap" title="No calls in this period">
                  The times of model and tool calls appear here as missions run.
                </Empty>
              }
              columns={[
                {
                  title: "Call",
                  kind: "main",
                  cell: (row) => (
                    <div class="bench-name" title={row.name}>
                      {row.name}
                      <Rest of={row} />
                    </div>
                  ),
                },
                ...TIME_COLUMNS,
                {
                  title: "Snapshot",
                  kind: "actions",
                  cell: (row) => (
                    <Button
                      needs="admin"
                      icon="plus"
                      label={`Keep a snapshot of ${row.name}`}
                      disabled={!row.samples}
                      onClick={() => keep(row)}
                    />
                  ),
                },
              ]}
            />
            {calls.length > 0 && (
              <small class="muted bench-foot">
                Times are of calls that succeeded, without any wait for approval. + keeps a snapshot
                in the timeline.{" "}
                {truncated && (
                  <>
                    Only the latest records are read, which start <Time at={since} />.
                  </>
                )}
              </small>
            )}
          </>
        )}
      </Await>
    </Card>
  );
}
