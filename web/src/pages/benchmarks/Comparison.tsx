import { Button } from "../../ui/Button";
import { Badge, Card, Notice } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { Verdict } from "./bits";
import { amount, NONE, targetOf, time, whenOf, type Result } from "./results";

const MEASURES = [
  { title: "Mean", key: "mean_ms", format: time },
  { title: "p50", key: "p50_ms", format: time },
  { title: "p95", key: "p95_ms", format: time },
  { title: "p99", key: "p99_ms", format: time },
  { title: "Per second", key: "per_second", format: amount },
] as const;

type Measure = (typeof MEASURES)[number];

function Change({ measure, from, to }: { measure: Measure; from: Result; to: Result }) {
  const [before, after] = [from[measure.key], to[measure.key]];
  if (before === null || after === null) return <>{NONE}</>;
  if (before === after) return <Badge>Same</Badge>;

  const sign = after > before ? "+" : "−";
  const size = Math.abs(after - before);
  const faster = measure.key === "per_second" ? after > before : after < before;
  return (
    <span class="bench-change">
      <span>
        {sign + measure.format(size)}
        {before > 0 && ` (${sign}${((size / before) * 100).toFixed(1)}%)`}
      </span>{" "}
      <Badge tone={faster ? "good" : "bad"}>{faster ? "Faster" : "Slower"}</Badge>
    </span>
  );
}

function Side({ title, result }: { title: string; result: Result }) {
  return (
    <div>
      <div class="row">
        <strong>{title}</strong>
        <Verdict of={result} />
      </div>
      <p>{result.name}</p>
      <p class="muted">
        {whenOf(result)} · Target: {targetOf(result)}
        {result.samples !== null && ` · ${amount(result.samples)} timed`}
      </p>
      {result.metadata && <small class="muted">{result.metadata}</small>}
    </div>
  );
}

/** `from` is the earlier of the two. */
export function Comparison({ from, to, onClear }: { from: Result; to: Result; onClear(): void }) {
  return (
    <Card flush title="Comparison" actions={<Button onClick={onClear}>Clear</Button>}>
      {from.test_id !== to.test_id && (
        <Notice tone="warn">These are results of different tests.</Notice>
      )}
      <div class="bench-sides">
        <Side title="Baseline" result={from} />
        <Side title="Current" result={to} />
      </div>
      <Table<Measure>
        label="Comparison"
        rows={MEASURES.filter(({ key }) => from[key] !== null || to[key] !== null)}
        keyOf={({ key }) => key}
        empty={null}
        columns={[
          { title: "Measure", cell: ({ title }) => title },
          { title: "Baseline", kind: "number", cell: ({ key, format }) => format(from[key]) },
          { title: "Current", kind: "number", cell: ({ key, format }) => format(to[key]) },
          {
            title: "Change",
            kind: "number",
            cell: (measure) => <Change measure={measure} from={from} to={to} />,
          },
        ]}
      />
    </Card>
  );
}
