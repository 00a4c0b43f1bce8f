import type { ComponentChildren } from "preact";
import { agentName, clusterName } from "../../core/engine";
import { money } from "../../core/format";
import { href } from "../../core/tabs";
import { standingOf, type Mission } from "../../core/types";
import { Badge, StatusLight, Time } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";

/** Its name, or else how its goal begins. */
export const missionTitle = ({ name, message }: Mission): string =>
  name || message.trim().slice(0, 200).split("\n")[0]!;

const columns: Column<Mission>[] = [
  {
    title: "Mission",
    kind: "main",
    cell: (mission) => (
      <>
        {mission.fork && [<Badge>Fork</Badge>, " "]}
        <a href={href("missions", mission.id)}>{missionTitle(mission)}</a>
      </>
    ),
  },
  { title: "Status", cell: (mission) => <StatusLight status={standingOf(mission)} /> },
  { title: "Agent", minor: true, cell: ({ agent_id }) => <Short text={agentName(agent_id)} /> },
  {
    title: "Cluster",
    minor: true,
    cell: ({ cluster_id }) => <Short text={clusterName(cluster_id)} />,
  },
  { title: "Cost", kind: "number", minor: true, cell: ({ cost_usd }) => money(cost_usd) },
  {
    title: "Started",
    kind: "number",
    cell: ({ created_at }) => (
      <span class="muted">
        <Time at={created_at} />
      </span>
    ),
  },
];

const Short = ({ text }: { text: string }) => (
  <div class="clip muted" style={{ maxWidth: 130 }} title={text}>
    {text}
  </div>
);

export function MissionTable(props: { missions: Mission[]; empty: ComponentChildren }) {
  return (
    <Table
      label="Missions"
      columns={columns}
      rows={props.missions}
      keyOf={({ id }) => id}
      empty={props.empty}
    />
  );
}
