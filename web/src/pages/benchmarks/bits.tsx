import { Icon } from "../../ui/Icon";
import { Badge } from "../../ui/parts";
import type { Column } from "../../ui/Table";
import { amount, NONE, targetOf, time, type Times } from "./results";

export function Verdict({ of }: { of: Times }) {
  if (!of.status) return <>{NONE}</>;
  const passed = of.status === "PASS";
  return (
    <Badge tone={passed ? "good" : "bad"} title={`Target: ${targetOf(of)}`}>
      <Icon name={passed ? "check" : "alert"} />
      {passed ? "Pass" : "Fail"}
    </Badge>
  );
}

/** What results and live calls both show. */
export const TIME_COLUMNS: Column<Times>[] = [
  { title: "Samples", kind: "number", minor: true, cell: (row) => amount(row.samples) },
  { title: "Failures", kind: "number", minor: true, cell: (row) => amount(row.failures) },
  { title: "Mean", kind: "number", minor: true, cell: (row) => time(row.mean_ms) },
  { title: "p50", kind: "number", minor: true, cell: (row) => time(row.p50_ms) },
  { title: "p95", kind: "number", cell: (row) => <strong>{time(row.p95_ms)}</strong> },
  { title: "p99", kind: "number", minor: true, cell: (row) => time(row.p99_ms) },
  {
    title: "Target",
    minor: true,
    cell: (row) => (
      <div class="muted clip bench-target" title={targetOf(row)}>
        {targetOf(row)}
      </div>
    ),
  },
  { title: "Status", cell: (row) => <Verdict of={row} /> },
];

/** The figures of the minor columns, for where those are left out. */
export function Rest({ of }: { of: Times }) {
  const parts = [
    of.mean_ms !== null && `mean ${time(of.mean_ms)}`,
    of.p99_ms !== null && `p99 ${time(of.p99_ms)}`,
    of.samples !== null && `${amount(of.samples)} timed`,
    of.failures && `${amount(of.failures)} failed`,
  ];
  return <small class="muted bench-rest">{parts.filter(Boolean).join(" · ")}</small>;
}
