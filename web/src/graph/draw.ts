/** One frame of the graph. */
import type { Camera } from "./camera";
import { faded, type Colours } from "./colours";
import { LABEL_HEIGHT, labelTop, type Label } from "./labels";
import { stateOf, STATES, type Edge, type Node } from "./nodes";

export interface Scene {
  pen: CanvasRenderingContext2D;
  camera: Camera;
  colours: Colours;
  nodes: Node[];
  edges: Edge[];
  labels: Label[];
  pointed?: Node;
}

const TURN = 2 * Math.PI;
const RING_GAP = 3;

/** Below these radii a dot looks the same as a square, which is cheaper, and a ring is a blur. */
const LEAST_ROUND = 1.8;
const LEAST_RINGED = 3.2;

function drawEdges({ pen, camera }: Scene, edges: Edge[], colour: string, dashes: number[] = []) {
  pen.strokeStyle = colour;
  pen.setLineDash(dashes);
  pen.beginPath();
  for (const { source, target } of edges) {
    pen.moveTo(camera.screenX(source.x), camera.screenY(source.y));
    pen.lineTo(camera.screenX(target.x), camera.screenY(target.y));
  }
  pen.stroke();
  pen.setLineDash([]);
}

function drawRing({ pen, colours }: Scene, x: number, y: number, radius: number, left: number) {
  const arc = (colour: string, share: number) => {
    pen.strokeStyle = colour;
    pen.beginPath();
    pen.arc(x, y, radius, -TURN / 4, TURN * (share - 0.25));
    pen.stroke();
  };
  if (left < 100) arc(left <= 5 ? faded(colours.bad, 0.4) : colours["line-strong"], 1);
  arc(left <= 5 ? colours.bad : left <= 25 ? colours.warn : colours.accent, left / 100);
}

function drawNode(scene: Scene, node: Node) {
  const { pen, camera } = scene;
  const [x, y, radius] = [camera.screenX(node.x), camera.screenY(node.y), camera.radius(node)];
  if (x < -20 || y < -20 || x > camera.width + 20 || y > camera.height + 20) return;

  if (radius < LEAST_ROUND) return pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
  pen.beginPath();
  if (node.kind === "mission")
    pen.rect(x - radius * 0.7, y - radius * 0.7, radius * 1.4, radius * 1.4);
  else pen.arc(x, y, radius, 0, TURN);
  pen.fill();
  // A specialist spends its recruiter's budget.
  if (node.kind !== "specialist" && radius >= LEAST_RINGED)
    drawRing(scene, x, y, radius + RING_GAP, node.battery);
}

/** Setting a colour is slow, so each is set once. */
function drawNodes(scene: Scene, nodes: Node[]) {
  for (const state of STATES) {
    scene.pen.fillStyle = scene.colours[state.colour];
    for (const node of nodes) if (stateOf(node) === state) drawNode(scene, node);
  }
}

function drawLabel({ pen, camera, colours }: Scene, label: Label) {
  const left = Math.round(camera.screenX(label.node.x) - label.width / 2);
  const top = Math.round(labelTop(label, camera));
  pen.fillStyle = faded(colours.surface, 0.85);
  pen.fillRect(left, top, label.width, LABEL_HEIGHT);
  pen.fillStyle = label.node.kind === "specialist" ? colours.muted : colours.text;
  pen.fillText(label.text, left + 3, top + 11);
}

export function draw(scene: Scene): void {
  const { pen, camera, colours, nodes, edges, pointed } = scene;

  pen.fillStyle = colours.surface;
  pen.fillRect(0, 0, camera.width + 1, camera.height + 1);
  pen.lineWidth = 1;
  drawEdges(
    scene,
    edges.filter(({ working }) => !working),
    faded(colours.muted, 0.55),
    [4, 3],
  );
  drawEdges(
    scene,
    edges.filter(({ working }) => working),
    faded(colours.busy, edges.length > 100 ? 0.25 : 0.55),
  );
  if (pointed)
    drawEdges(
      scene,
      edges.filter(({ source, target }) => source === pointed || target === pointed),
      colours.text,
    );

  pen.lineWidth = camera.zoom < 0.6 ? 1.3 : 2;
  drawNodes(
    scene,
    nodes.filter(({ kind }) => kind === "specialist"),
  );
  drawNodes(
    scene,
    nodes.filter(({ kind }) => kind !== "specialist"),
  );
  for (const label of scene.labels) drawLabel(scene, label);
}
