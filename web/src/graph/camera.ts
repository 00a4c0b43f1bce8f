import type { Node } from "./nodes";

const LEAST_ZOOM = 0.03;
const MOST_ZOOM = 6;
const MOST_FITTED_ZOOM = 1.4;
const MOST_STRETCH = 1.8;

/** Maps the layout to a canvas, in CSS pixels. It keeps everything in view until it is moved. */
export class Camera {
  width = 0;
  height = 0;
  zoom = 1;
  fitting = true;
  /** Spare width spreads the nodes sideways, which makes room for their names. */
  private stretch = 1;
  /** The point of the layout that is at the centre. */
  private x = 0;
  private y = 0;

  screenX = (x: number): number => (x - this.x) * this.zoom * this.stretch + this.width / 2;
  screenY = (y: number): number => (y - this.y) * this.zoom + this.height / 2;
  layoutX = (x: number): number => (x - this.width / 2) / this.zoom / this.stretch + this.x;
  layoutY = (y: number): number => (y - this.height / 2) / this.zoom + this.y;

  pan(dx: number, dy: number): void {
    this.fitting = false;
    this.x -= dx / this.zoom / this.stretch;
    this.y -= dy / this.zoom;
  }

  /** What is at (x, y) on the canvas stays there. */
  scale(by: number, x = this.width / 2, y = this.height / 2): void {
    const [heldX, heldY] = [this.layoutX(x), this.layoutY(y)];
    this.zoom = Math.min(Math.max(this.zoom * by, LEAST_ZOOM), MOST_ZOOM);
    this.pan(x - this.screenX(heldX), y - this.screenY(heldY));
  }

  /** Goes this share of the way to showing all the nodes. Returns whether it was far from that. */
  fit(nodes: Node[], share: number): boolean {
    if (!this.fitting || nodes.length === 0) return false;
    let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
    for (const { x, y } of nodes) {
      left = Math.min(left, x);
      right = Math.max(right, x);
      top = Math.min(top, y);
      bottom = Math.max(bottom, y);
    }

    // The margins leave room for labels, which hang below their nodes.
    const across = (this.width - Math.min(this.width / 4, 160)) / (right - left + 1);
    const down = (this.height - Math.min(this.height / 4, 84)) / (bottom - top + 1);
    const zoom = Math.max(Math.min(across, down, MOST_FITTED_ZOOM), LEAST_ZOOM);
    const stretch = Math.max(Math.min(across / zoom, MOST_STRETCH), 1);
    const dx = (left + right) / 2 - this.x;
    const dy = (top + bottom) / 2 + 5 / zoom - this.y;
    const growth = Math.abs(zoom / this.zoom - 1) + Math.abs(stretch / this.stretch - 1);
    const far = Math.hypot(dx, dy) * zoom > 0.5 || growth > 0.002;

    this.x += dx * share;
    this.y += dy * share;
    this.zoom += (zoom - this.zoom) * share;
    this.stretch += (stretch - this.stretch) * share;
    return far;
  }

  /** Nodes grow more slowly than the distances between them, so that zooming in parts a crowd. */
  radius(node: Node): number {
    const size = Math.min(this.zoom ** 0.7, 1.5);
    return node.kind === "specialist" ? Math.max(4.5 * size, 1) : Math.max(8 * size, 2);
  }

  /** The node nearest to a point of the canvas, if one is within reach. */
  nodeAt(nodes: Node[], x: number, y: number): Node | undefined {
    let nearest: Node | undefined;
    let least = 8;
    for (const node of nodes) {
      const gap =
        Math.hypot(this.screenX(node.x) - x, this.screenY(node.y) - y) - this.radius(node);
      if (gap < least) [nearest, least] = [node, gap];
    }
    return nearest;
  }
}
