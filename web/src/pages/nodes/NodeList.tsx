import { api } from "../../core/api";
import type { Resource } from "../../core/resource";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Await, Card, Empty, Time } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { Health } from "./Health";
import { nodeRoute, type MeshNode } from "./mesh";

const UNFINISHED = ["queued", "running", "waiting"];

interface Props {
  nodes: Resource<MeshNode[]>;
  onPair: (node: MeshNode) => void;
}

export function NodeList({ nodes, onPair }: Props) {
  const actions = (node: MeshNode) =>
    !node.paired && (
      <>
        <Button needs="admin" onClick={() => onPair(node)}>
          Pair
        </Button>
        <Button
          needs="admin"
          kind="quiet"
          icon="trash"
          label={`Remove ${node.name}`}
          onClick={() => api.delete(nodeRoute(node.id)).then(nodes.refresh)}
        />
      </>
    );
  return (
    <Card flush>
      <Await from={nodes}>
        {(all) => (
          <Table
            label="Nodes"
            rows={all}
            keyOf={({ id }) => id}
            empty={
              <Empty icon="graph" title="No other nodes yet">
                Invite a node here, and enter the code there.
              </Empty>
            }
            columns={[
              {
                title: "Node",
                kind: "main",
                cell: ({ id, name, paired }) =>
                  paired ? <a href={href("nodes", id)}>{name}</a> : name,
              },
              { title: "Address", minor: true, cell: ({ address }) => address },
              { title: "Health", cell: (node) => <Health node={node} /> },
              {
                title: "Agents",
                kind: "number",
                minor: true,
                cell: ({ report }) => report?.agents?.length,
              },
              {
                title: "At work",
                kind: "number",
                minor: true,
                cell: ({ report }) =>
                  report?.missions?.filter(({ status }) => UNFINISHED.includes(status)).length,
              },
              { title: "Last seen", minor: true, cell: ({ last_seen }) => <Time at={last_seen} /> },
              { title: "Actions", kind: "actions", cell: actions },
            ]}
          />
        )}
      </Await>
    </Card>
  );
}
