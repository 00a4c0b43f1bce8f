import { api, query } from "../../core/api";
import { useResource } from "../../core/resource";
import { go, href } from "../../core/tabs";
import type { Approval, Page } from "../../core/types";
import { Await, Badge, Card, Empty, Pager, Time, toneOf } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";
import { DECISION_EVENTS, outcomeOf } from "./decide";
import { Exact } from "../../ui/Exact";

function Call({ id, type, tool, tool_call: { params } }: Approval) {
  const subject =
    type === "template_install" ? params.name : (params.filename ?? Object.values(params)[0]);
  return (
    <a href={href("oversight", id)}>
      <code>{tool}</code> {typeof subject === "string" && <Exact text={subject.slice(0, 120)} />}
    </a>
  );
}

const columns: Column<Approval>[] = [
  {
    title: "Outcome",
    cell: (row) => <Badge tone={toneOf(row.decision ?? "")}>{outcomeOf(row)}</Badge>,
  },
  { title: "Request", kind: "main", cell: (row) => <Call {...row} /> },
  {
    title: "Agent",
    minor: true,
    cell: (row) => <div class="oversight-cell clip">{row.agent_name}</div>,
  },
  {
    title: "Reason",
    minor: true,
    cell: (row) => (
      <div class="oversight-cell clip muted">
        <Exact text={row.reason?.slice(0, 120) ?? ""} />
      </div>
    ),
  },
  { title: "Decided", kind: "number", cell: (row) => <Time at={row.decided_at!} /> },
];

export function Ledger({ page }: { page: string | null }) {
  const ledger = useResource(
    () => api.get<Page<Approval>>(`/oversight/ledger${query({ page })}`),
    [page],
    { on: DECISION_EVENTS },
  );
  return (
    <Card flush>
      <Await from={ledger}>
        {(found) => (
          <>
            <Table
              label="Ledger"
              columns={columns}
              rows={found.data}
              keyOf={(row) => row.id}
              empty={
                <Empty icon="history" title="No decisions here">
                  Every answer is kept, with what was asked.
                </Empty>
              }
            />
            <Pager
              of={found}
              onPage={(to) => go(href("oversight", "ledger") + query({ page: to }))}
            />
          </>
        )}
      </Await>
    </Card>
  );
}
