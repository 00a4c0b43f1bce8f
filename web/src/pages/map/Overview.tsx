import { useMemo } from "preact/hooks";
import { count, plural } from "../../core/format";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Empty } from "../../ui/parts";
import { Chart } from "./Chart";
import { pictureOfOverview } from "./layout";
import { isSymbol, linkTo, USUAL_DEPTH, type Overview, type View } from "./map";
import { Coverage, Row } from "./parts";
import { Search } from "./Search";

export function OverviewView({ view, answer }: { view: View; answer: Overview }) {
  const picture = useMemo(() => pictureOfOverview(answer), [answer]);
  const { nodes, total_nodes, map } = answer;

  if (map.files === 0)
    return (
      <Empty icon="graph" title="This workspace has no code yet">
        The map shows its C, Python, TypeScript, Rust and Go, and follows the files as they change.
        <Button href={href("workspaces", view.cluster)}>Add files</Button>
      </Empty>
    );
  return (
    <>
      <div class="map-panes">
        <Chart view={view} picture={picture} label={`Graph of ${view.path || "the workspace"}`} />
        <Search view={view}>
          {view.path && (
            <div class="row">
              <Button icon="target" href={linkTo({ ...view, depth: USUAL_DEPTH })}>
                Blast radius
              </Button>
              <Button href={href("workspaces", view.cluster, ...view.path.split("/"))}>Open</Button>
            </div>
          )}
          <h2>
            {total_nodes > nodes.length
              ? `The ${nodes.length} most used of ${count(total_nodes)}`
              : nodes.length
                ? "Most used first"
                : "This file defines nothing"}
          </h2>
          <ul class="map-list" aria-label="Contents">
            {nodes.map((node) => (
              <Row
                key={node.id}
                view={view}
                item={node}
                note={`${isSymbol(node) ? `${node.kind}, line ${node.line}` : plural(node.symbols, "symbol")} · ${plural(node.used_by, "use")}`}
              />
            ))}
          </ul>
        </Search>
      </div>
      <Coverage map={map} />
    </>
  );
}
