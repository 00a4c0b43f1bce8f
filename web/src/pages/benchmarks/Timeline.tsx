import { useSignal, type Signal } from "@preact/signals";
import { Button } from "../../ui/Button";
import { Card, Empty } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { Rest, TIME_COLUMNS } from "./bits";
import { Chart } from "./Chart";
import { Comparison } from "./Comparison";
import { amount, whenOf, type Result } from "./results";

const ROWS = 10;

/** `all` is newest first. `only` is the test to show, or "" for every one. */
export function Timeline({ all, only }: { all: Result[]; only: Signal<string> }) {
  const picked = useSignal<string[]>([]);
  const most = useSignal(ROWS);
  const names = new Map([...all].reverse().map((one) => [one.test_id, one.name]));
  const test = names.has(only.value) ? only.value : "";
  const rows = all.filter((one) => !test || one.test_id === test);
  const charted = rows.filter((one) => one.test_id === rows[0]?.test_id).reverse();
  const [to, from] = all.filter((one) => picked.value.includes(one.id));

  // A third takes the place of the one that was picked first.
  function pick({ id }: Result) {
    const others = picked.value.filter((other) => other !== id);
    picked.value = others.length < picked.value.length ? others : [...others.slice(-1), id];
  }

  const filter = (
    <div class="field bench-filter">
      <select
        aria-label="Test"
        value={test}
        onChange={(event) => (only.value = event.currentTarget.value)}
      >
        <option value="">All tests</option>
        {[...names].map(([id, name]) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </select>
    </div>
  );

  return (
    <>
      <Card flush title="Timeline" actions={all.length > 0 && filter}>
        {charted.length > 0 && <Chart key={charted[0]!.test_id} runs={charted} />}
        <Table<Result>
          label="Results"
          rows={rows.slice(0, most.value)}
          keyOf={(row) => row.id}
          empty={
            <Empty icon="activity" title="No results yet">
              Run a benchmark, or keep a snapshot of real calls.
            </Empty>
          }
          columns={[
            {
              title: "Result",
              kind: "main",
              cell: (row) => (
                <label class="bench-pick" title={row.name}>
                  <input
                    type="checkbox"
                    aria-label={`Compare ${row.name} of ${whenOf(row)}`}
                    checked={picked.value.includes(row.id)}
                    onChange={() => pick(row)}
                  />
                  <span class="bench-name">
                    {row.name}
                    <small class="muted">
                      {whenOf(row)}
                      {row.source === "outside" && " · imported"}
                    </small>
                    <Rest of={row} />
                  </span>
                </label>
              ),
            },
            {
              title: "Per second",
              kind: "number",
              minor: true,
              cell: (row) => amount(row.per_second),
            },
            ...TIME_COLUMNS,
          ]}
        />
        {all.length > 0 && (
          <div class="row bench-between bench-foot">
            <small class="muted" role="status">
              {from ? "The two are compared below." : `Tick ${to ? "one more" : "two"} to compare.`}
            </small>
            {rows.length > most.value && (
              <Button onClick={() => void (most.value += 5 * ROWS)}>Show more</Button>
            )}
          </div>
        )}
      </Card>
      {from && to && <Comparison from={from} to={to} onClear={() => (picked.value = [])} />}
    </>
  );
}
