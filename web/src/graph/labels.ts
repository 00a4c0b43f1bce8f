/** Chooses which nodes to name, so that no label lies on another, or on a node that matters more. */
import { shortened } from "../core/format";
import type { Camera } from "./camera";
import type { Node } from "./nodes";

export interface Label {
  node: Node;
  text: string;
  width: number;
  /** Whether it is over its node, where there was no room under it. */
  raised: boolean;
}

export const LABEL_HEIGHT = 14;
const MOST_CHARACTERS = 22;
const CELL = 6;

/** Each label is allowed this many square pixels of the canvas. */
const ROOM_EACH = 8000;

export const labelTop = (
  { node, raised }: Pick<Label, "node" | "raised">,
  camera: Camera,
): number =>
  camera.screenY(node.y) +
  (raised ? -camera.radius(node) - 5 - LABEL_HEIGHT : camera.radius(node) + 5);

/** Which parts of the canvas are taken. Boxes are [left, top, width, height]. */
class Grid {
  private columns: number;
  private cells: Uint8Array;

  constructor(private camera: Camera) {
    this.columns = Math.ceil(camera.width / CELL) + 1;
    this.cells = new Uint8Array(this.columns * (Math.ceil(camera.height / CELL) + 1));
  }

  private rows(left: number, top: number, width: number, height: number): Uint8Array[] | null {
    if (
      left < 0 ||
      top < 0 ||
      left + width > this.camera.width ||
      top + height > this.camera.height
    )
      return null;
    const rows = [];
    for (let row = Math.round(top / CELL); row < Math.round((top + height) / CELL); row++) {
      const start = row * this.columns;
      rows.push(
        this.cells.subarray(
          start + Math.floor(left / CELL),
          start + Math.ceil((left + width) / CELL),
        ),
      );
    }
    return rows;
  }

  takeNode(node: Node): void {
    const radius = this.camera.radius(node) + CELL / 2;
    const [x, y] = [this.camera.screenX(node.x), this.camera.screenY(node.y)];
    this.rows(x - radius, y - radius, 2 * radius, 2 * radius)?.forEach((row) => row.fill(1));
  }

  /** Takes the box if all of it is free. */
  claim(left: number, top: number, width: number): boolean {
    const rows = this.rows(left, top, width, LABEL_HEIGHT);
    if (!rows || rows.some((row) => row.includes(1))) return false;
    rows.forEach((row) => row.fill(1));
    return true;
  }
}

/** Measuring text is the dear part of choosing. A width holds until another font has loaded. */
let wordings = new WeakMap<Node, { name: string; text: string; width: number }>();
document.fonts.addEventListener("loadingdone", () => (wordings = new WeakMap()));

function wordingOf(node: Node, pen: CanvasRenderingContext2D): Pick<Label, "text" | "width"> {
  const { name } = node;
  const known = wordings.get(node);
  if (known?.name === name) return known;

  const text = shortened(name, MOST_CHARACTERS);
  const wording = { name, text, width: pen.measureText(text).width + 6 };
  wordings.set(node, wording);
  return wording;
}

export function chooseLabels(
  nodes: Node[],
  camera: Camera,
  pen: CanvasRenderingContext2D,
): Label[] {
  const grid = new Grid(camera);
  const most = (camera.width * camera.height) / ROOM_EACH;
  const labels: Label[] = [];

  function name(group: Node[]) {
    group.forEach((node) => grid.takeNode(node));
    for (const node of group) {
      if (labels.length >= most) return;
      const { text, width } = wordingOf(node, pen);
      const left = camera.screenX(node.x) - width / 2;
      const raised = (node.kind === "mission" ? [true, false] : [false, true]).find((raised) =>
        grid.claim(left, labelTop({ node, raised }, camera), width),
      );
      if (raised !== undefined) labels.push({ node, text, width, raised });
    }
  }

  const specialists = nodes.filter(({ kind }) => kind === "specialist");
  const missions = nodes.filter(({ kind }) => kind === "mission");
  name([...nodes.filter(({ kind }) => kind === "agent"), ...missions]);
  // Naming a few of a crowd would only single them out.
  if (specialists.length <= most || camera.zoom > 1.5) name(specialists);
  return labels;
}
