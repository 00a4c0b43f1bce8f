/** The other nodes, in brief. Pairing and the rest are on their own page. */
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Await, Card } from "../../ui/parts";
import { Health } from "../nodes/Health";
import { discover, useNodes } from "../nodes/mesh";

export function Infra() {
  const nodes = useNodes();
  return (
    <Card
      title="Infra"
      actions={
        <>
          <Button kind="quiet" href={href("nodes")}>
            All nodes
          </Button>
          <Button
            needs="operator everywhere"
            icon="search"
            onClick={() => discover().then(nodes.refresh)}
          >
            Discover Nodes
          </Button>
        </>
      }
    >
      <Await from={nodes}>
        {(all) => (
          <div class="stack">
            {all.length === 0 && <p class="muted">No other nodes are known.</p>}
            {all.map((node) => (
              <div key={node.id} class="ops-between">
                <a class="clip" href={node.paired ? href("nodes", node.id) : href("nodes")}>
                  {node.name} <span class="muted">{node.address}</span>
                </a>
                <Health node={node} />
              </div>
            ))}
          </div>
        )}
      </Await>
    </Card>
  );
}
