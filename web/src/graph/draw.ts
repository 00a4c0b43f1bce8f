/** One frame of the graph. */
import type { Camera } from "./camera";
import { faded, type Colours } from "./colours";
import { LABEL_HEIGHT, labelTop, type Label } from "./labels";
import type { Edge, Node } from "./nodes";
import { stampOf } from "./stamps";

export interface Scene {
  pen: CanvasRenderingContext2D;
  camera: Camera;
  colours: Colours;
  nodes: Node[];
  edges: Edge[];
  labels: Label[];
  pointed?: Node;
}

/** Below this radius a dot looks much like a square, which is cheaper. */
const LEAST_ROUND = 2.3;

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

/** A specialist is always busy, and has no ring: it spends its recruiter's budget. */
function drawSpecialist({ pen, camera }: Scene, node: Node) {
  const [x, y, radius] = [camera.screenX(node.x), camera.screenY(node.y), camera.radius(node)];
  if (radius < LEAST_ROUND)
    return pen.fillRect(x - radius * 0.8, y - radius * 0.8, radius * 1.6, radius * 1.6);
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function drawStamp({ pen, camera, colours }: Scene, node: Node) {
  const ratio = devicePixelRatio;
  const stamp = stampOf(node, camera.radius(node), colours);
  const size = stamp.width / ratio;
  const corner = (middle: number) => Math.round((middle - size / 2) * ratio) / ratio;
  pen.drawImage(stamp, corner(camera.screenX(node.x)), corner(camera.screenY(node.y)), size, size);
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

  pen.fillStyle = colours.busy;
  for (const node of nodes) if (node.kind === "specialist") drawSpecialist(scene, node);
  for (const node of nodes) if (node.kind !== "specialist") drawStamp(scene, node);
  for (const label of scene.labels) drawLabel(scene, label);
}
