import { useComputed, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { plural, words } from "../core/format";
import { link } from "../core/live";
import { Button } from "../ui/Button";
import { Empty, Loading } from "../ui/parts";
import { attachGestures } from "./gestures";
import "./graph.css";
import { stateOf, type Kind, type Node } from "./nodes";
import { ZOOM_STEP } from "./steering";
import { swarm } from "./swarm";
import { GraphView } from "./view";

export function NodeState({ node }: { node: Node }) {
  const { tone, word } = stateOf(node);
  return (
    <span class={`status tone-${tone}`}>
      <span class="light" />
      {word}
    </span>
  );
}

/** "4 agents, 1 mission, 3 specialists". */
export function census(): string {
  const nodes = swarm.value?.nodes ?? [];
  return (["agent", "mission", "specialist"] as Kind[])
    .map((kind) => [nodes.filter((node) => node.kind === kind).length, kind] as const)
    .filter(([total]) => total > 0)
    .map(([total, kind]) => plural(total, kind))
    .join(", ");
}

/** What to show in place of the swarm, if anything. */
export function Absence() {
  const size = useComputed(() => swarm.value && Math.sign(swarm.value.nodes.length)).value;
  if (link.value === "offline")
    return <Empty title="No pulse">It comes back when the engine does.</Empty>;
  if (size === null) return <Loading />;
  return size ? null : <Empty title="No agents">Add one under Hierarchy.</Empty>;
}

function Tip({ view }: { view: GraphView }) {
  const node = view.pointed.value;
  if (!node || !swarm.value) return null;

  // It opens towards the middle, where there is room.
  const { camera } = view;
  const [x, y] = [camera.screenX(node.x), camera.screenY(node.y)];
  const across = x < camera.width / 2 ? { left: x + 14 } : { right: camera.width - x + 14 };
  const down = y < camera.height / 2 ? { top: y } : { bottom: camera.height - y };
  return (
    <div class="graph-tip" role="tooltip" style={{ ...across, ...down }}>
      <strong class="clip">{node.name}</strong>
      <NodeState node={node} />
      <span class="muted">
        {words(node.kind)}, {node.battery}% of budget left
      </span>
    </div>
  );
}

/** The swarm on a canvas, as large as the flex container that it is put in. */
export function Graph() {
  const canvas = useRef<HTMLCanvasElement>(null);
  const made = useSignal<GraphView | null>(null);
  const summary = useComputed(census);
  const view = made.value;

  useLayoutEffect(() => {
    made.value = new GraphView(canvas.current!);
    attachGestures(made.value);
    return made.value.start();
  }, []);

  return (
    <div class="graph">
      <div class="graph-tools">
        <small class="graph-census clip">{summary}</small>
        <Button kind="quiet" icon="plus" label="Zoom in" onClick={() => view?.zoom(ZOOM_STEP)} />
        <Button
          kind="quiet"
          icon="minus"
          label="Zoom out"
          onClick={() => view?.zoom(1 / ZOOM_STEP)}
        />
        <Button kind="quiet" icon="fit" label="Show all" onClick={() => view?.fit()} />
      </div>
      <div class="graph-stage">
        <canvas
          ref={canvas}
          tabIndex={0}
          role="img"
          aria-label="Graph of the swarm. Arrow keys pan, plus and minus zoom, and 0 shows all."
        />
        {view && <Tip view={view} />}
      </div>
      <div class="graph-absence">
        <Absence />
      </div>
    </div>
  );
}
