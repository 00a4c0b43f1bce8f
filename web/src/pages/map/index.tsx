import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { clusters } from "../../core/engine";
import type { Resource } from "../../core/resource";
import { go, type Place } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { Await, Empty, PageHead } from "../../ui/parts";
import { ClusterPicker, Crumbs } from "../workspaces/Whereabouts";
import { BlastView } from "./Blast";
import { linkTo, useAnswer, USUAL_DEPTH, type Blast, type Overview, type View } from "./map";
import { OverviewView } from "./Overview";
import "./map.css";

function viewAt(cluster: string, { query }: Place): View {
  const symbol = query.get("symbol") ?? undefined;
  return {
    cluster,
    path: query.get("path") ?? "",
    symbol,
    line: Number(query.get("line")) || undefined,
    depth: Number(query.get("depth")) || (symbol ? USUAL_DEPTH : undefined),
    certain: query.has("certain") ? "true" : undefined,
  };
}

/** What was mapped and is now gone is not shown any more, nor is a map whose engine is missing. */
function Answered<T>(props: { from: Resource<T>; children: (answer: T) => ComponentChildren }) {
  const error = props.from.error.value;
  const isMissing = error?.problem?.error_code === "ENGINE-MISSING";

  if (!error || !(isMissing || error.status === 404)) return <Await {...props} />;
  return (
    <Empty icon="graph" title={isMissing ? "The map's engine is not installed" : "Not on the map"}>
      {error.message}
      <Button onClick={props.from.refresh}>Try again</Button>
    </Empty>
  );
}

function Graph({ view }: { view: View }) {
  const answer = useAnswer<Overview>(view.cluster, "", { path: view.path });
  return <Answered from={answer}>{(data) => <OverviewView view={view} answer={data} />}</Answered>;
}

function Radius({ view }: { view: View }) {
  const { cluster, ...members } = view;
  const answer = useAnswer<Blast>(cluster, "/blast-radius", members);
  const hasMoved = answer.error.value?.status === 404 && view.line !== undefined;

  // An edit above a symbol changes its line.
  useEffect(() => {
    if (hasMoved) go(linkTo({ ...view, line: undefined }), { replace: true });
  }, [hasMoved]);
  return <Answered from={answer}>{(data) => <BlastView view={view} answer={data} />}</Answered>;
}

export default function NeuralMap({ place }: PageProps) {
  const all = clusters.data.value ?? [];
  const [id] = place.parts;
  const cluster = id ? all.find((one) => one.id === id) : all[0];

  function body() {
    if (!cluster)
      return (
        <Empty icon="folder" title={id ? "There is no such cluster" : "There are no clusters"} />
      );
    const view = viewAt(cluster.id, place);
    return (
      <>
        <Crumbs
          cluster={cluster}
          path={view.path}
          linkTo={linkTo}
          view={view.depth ? "Blast radius" : undefined}
        />
        {view.depth ? <Radius view={view} /> : <Graph view={view} />}
      </>
    );
  }
  return (
    <>
      <PageHead title="Neural Map" about="The code in a workspace, and what depends on what.">
        <ClusterPicker page="map" all={all} chosen={cluster} />
      </PageHead>
      <Await from={clusters}>{body}</Await>
    </>
  );
}
