/** On a mission's page: where it was forked from, and what was forked from it. */
import { useSignal } from "@preact/signals";
import { api, path, query } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { money, plural } from "../../core/format";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import { standingOf, type Fork, type Mission, type Page } from "../../core/types";
import { Button } from "../../ui/Button";
import { Card, Notice, Pager, StatusLight, Time } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";
import { compareAddress } from "./turns";

const CHANGES: Record<string, string> = {
  model: "another model",
  prompt: "another prompt",
  instruction: "an instruction",
  max_turns: "another limit on turns",
};

const describe = ({ turn, step_label, agent_name, changed }: Fork): string =>
  `turn ${turn} of ${step_label ?? agent_name}` +
  (changed.length
    ? `, with ${new Intl.ListFormat("en-GB").format(changed.map((name) => CHANGES[name] ?? name))}`
    : "");

export function ForkOrigin({ id, fork }: { id: string; fork: Fork }) {
  return (
    <Notice>
      Forked from <a href={href("missions", fork.mission_id, fork.run_id)}>an earlier mission</a> at{" "}
      {describe(fork)}. It inherited {plural(fork.inherited_turns, "turn")}, which had cost{" "}
      {money(fork.inherited_cost_usd)}.{" "}
      <a href={compareAddress(fork.mission_id, id)}>Compare the two</a>
    </Notice>
  );
}

export function Forks({ id }: { id: string }) {
  const page = useSignal(1);
  const forks = useResource(
    () => api.get<Page<Mission>>(path`/missions/${id}/forks` + query({ page: page.value })),
    [id, page.value],
    { on: [CHANGED, "mission:finished"] },
  ).data.value;
  const columns: Column<Mission>[] = [
    {
      title: "Fork",
      kind: "main",
      cell: (one) => <a href={href("missions", one.id)}>At {describe(one.fork!)}</a>,
    },
    { title: "Status", cell: (one) => <StatusLight status={standingOf(one)} /> },
    { title: "Cost", kind: "number", minor: true, cell: ({ cost_usd }) => money(cost_usd) },
    { title: "Started", kind: "number", minor: true, cell: (one) => <Time at={one.created_at} /> },
    {
      title: "Actions",
      kind: "actions",
      cell: (one) => (
        <Button kind="quiet" href={compareAddress(id, one.id)}>
          Compare
        </Button>
      ),
    },
  ];

  if (!forks?.total) return null;
  return (
    <Card title="Forks" flush>
      <Table label="Forks" columns={columns} rows={forks.data} keyOf={(one) => one.id} empty="" />
      <Pager of={forks} onPage={(number) => (page.value = number)} />
    </Card>
  );
}
