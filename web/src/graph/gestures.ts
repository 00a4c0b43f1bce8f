/** Pointer, wheel and keys on a graph: pan, zoom, drag, hover and click. */
import { toastError } from "../ui/toast";
import { openNode, type Node } from "./nodes";
import { SLOP, steerByKey, zoomOf } from "./steering";
import { stir } from "./swarm";
import type { GraphView } from "./view";

type Point = { x: number; y: number };

const pointOf = (event: MouseEvent): Point => ({ x: event.offsetX, y: event.offsetY });
const between = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

function attachPointers(view: GraphView): void {
  const { canvas, camera } = view;
  const pointers = new Map<number, Point>();
  let held: Node | undefined;
  let dragged = false;

  function release() {
    if (held) held.fx = held.fy = null;
    held = undefined;
    view.holding = false;
    view.redraw();
  }

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    const at = pointOf(event);
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, at);
    release();
    dragged = pointers.size > 1;
    held = dragged ? undefined : view.nodeAt(at.x, at.y);
    view.holding = true;
  };

  canvas.onpointermove = (event) => {
    const at = pointOf(event);
    const last = pointers.get(event.pointerId);
    view.pointed.value = last ? undefined : view.nodeAt(at.x, at.y);
    if (!last || (!dragged && between(at, last) < SLOP)) return;

    const other = [...pointers.values()].find((point) => point !== last);
    dragged = true;
    pointers.set(event.pointerId, at);
    if (other) {
      view.zoom(between(at, other) / (between(last, other) || 1), other.x, other.y);
    } else if (held) {
      held.x = held.fx = camera.layoutX(at.x);
      held.y = held.fy = camera.layoutY(at.y);
      stir(0.25);
      view.redraw();
    } else {
      view.pan(at.x - last.x, at.y - last.y);
    }
  };

  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    if (held && !dragged && event.type === "pointerup") openNode(held).catch(toastError);
    if (held && dragged) stir(0.25);
    release();
  };
  canvas.onpointerleave = () => (view.pointed.value = undefined);
}

export function attachGestures(view: GraphView): void {
  attachPointers(view);
  view.canvas.onkeydown = (event) => steerByKey(event, view);
  view.canvas.onwheel = (event) => {
    event.preventDefault();
    view.pointed.value = undefined;
    view.zoom(zoomOf(event), event.offsetX, event.offsetY);
  };
}
