import { health } from "../../core/engine";
import { may } from "../../core/rights";
import { href } from "../../core/tabs";
import { Graph } from "../../graph/Graph";
import { Legend } from "../../graph/Legend";
import type { PageProps } from "../../shell/pages";
import { Notice, PageHead, Sections } from "../../ui/parts";
import "./engine.css";
import { NodeList } from "./NodeList";
import { Vitals } from "./Vitals";
import { useWorkers, Workers } from "./Workers";

const GRAPH = href("engine");
const LIST = href("engine", "list");

function Head() {
  const now = health.data.value;
  return (
    <>
      <PageHead title="Engine" about="Who is working for whom, and how the engine is coping." />
      {now?.degraded_reason && (
        <Notice tone="warn">
          <strong>Degraded.</strong> {now.degraded_reason}{" "}
          {!now.default_model && <a href={href("providers")}>Open Providers</a>}
        </Notice>
      )}
    </>
  );
}

export default function EnginePage({ place }: PageProps) {
  const workers = useWorkers();
  const listed = place.parts[0] === "list";

  return (
    <>
      <Head />
      <Vitals workers={workers} />
      <section class={`card engine-swarm ${listed ? "" : "fill"}`}>
        <div class="card-head">
          <h2>Swarm</h2>
          <Sections
            current={listed ? LIST : GRAPH}
            links={[
              [GRAPH, "Graph"],
              [LIST, "List"],
            ]}
          />
        </div>
        {listed ? (
          <NodeList />
        ) : (
          <>
            <Graph />
            <Legend />
          </>
        )}
      </section>
      {may("viewer everywhere") && <Workers workers={workers} />}
    </>
  );
}
