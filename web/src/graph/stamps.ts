/** Pictures of agents and missions with their budget rings. Without a GPU, copying one takes a
 * seventh of the time of stroking its arcs. */
import { faded, type Colours } from "./colours";
import { stateOf, type Node } from "./nodes";

const TURN = 2 * Math.PI;
const RING_GAP = 3;
const MOST_KEPT = 500;

/** Below this radius a ring is only a blur. */
const LEAST_RINGED = 3.2;

const kept = new Map<string, HTMLCanvasElement>();

function drawRing(pen: CanvasRenderingContext2D, colours: Colours, radius: number, left: number) {
  const arc = (colour: string, share: number) => {
    pen.strokeStyle = colour;
    pen.beginPath();
    pen.arc(0, 0, radius + RING_GAP, -TURN / 4, TURN * (share - 0.25));
    pen.stroke();
  };
  pen.lineWidth = radius < 6 ? 1.3 : 2;
  if (left < 100) arc(left <= 5 ? faded(colours.bad, 0.4) : colours["line-strong"], 1);
  arc(left <= 5 ? colours.bad : left <= 25 ? colours.warn : colours.accent, left / 100);
}

function makeStamp(node: Node, radius: number, colours: Colours): HTMLCanvasElement {
  const stamp = document.createElement("canvas");
  const middle = Math.ceil((radius + RING_GAP + 1.5) * devicePixelRatio);
  stamp.width = stamp.height = 2 * middle;

  const pen = stamp.getContext("2d")!;
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, middle, middle);
  pen.fillStyle = colours[stateOf(node).colour];
  if (node.kind === "mission") pen.rect(-radius * 0.7, -radius * 0.7, radius * 1.4, radius * 1.4);
  else pen.arc(0, 0, radius, 0, TURN);
  pen.fill();
  if (radius >= LEAST_RINGED) drawRing(pen, colours, radius, node.battery);
  return stamp;
}

/** A square, in device pixels, with the node at its middle. */
export function stampOf(node: Node, radius: number, colours: Colours): HTMLCanvasElement {
  const rounded = Math.round(radius * 2) / 2;
  const key = `${node.status} ${node.battery} ${rounded} ${devicePixelRatio} ${colours.surface}`;

  if (kept.size > MOST_KEPT) kept.clear();
  if (!kept.has(key)) kept.set(key, makeStamp(node, rounded, colours));
  return kept.get(key)!;
}
