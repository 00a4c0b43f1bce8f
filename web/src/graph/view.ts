/** One canvas that shows the swarm. It draws only when it can be seen and something has changed. */
import { effect, signal } from "@preact/signals";
import { Camera } from "./camera";
import { CANVAS_FONT, colours } from "./colours";
import { draw } from "./draw";
import { animate, reducedMotion, wake } from "./frames";
import { chooseLabels, type Label } from "./labels";
import type { Node } from "./nodes";
import { followSwarm, isSettled, swarm } from "./swarm";

/** While things move, labels are chosen again only this often, so that they do not flicker. */
const LABELS_MS = 400;

/** Where a node has fewer square pixels than this, as in the sidebar, motion is too fine to see,
 * and the picture is drawn less often. */
const LEAST_ROOM = 200;
const CRAMPED_MS = 90;

export class GraphView {
  readonly camera = new Camera();
  /** The node under the pointer. */
  readonly pointed = signal<Node | undefined>(undefined);
  /** While a node is held, the camera keeps still. */
  holding = false;

  private pen: CanvasRenderingContext2D;
  private labels: Label[] = [];
  private labelledAt = -Infinity;
  private drawnAt = -Infinity;
  private labelsStale = false;
  private stale = true;
  private urgent = true;
  private placed = false;

  constructor(readonly canvas: HTMLCanvasElement) {
    this.pen = canvas.getContext("2d", { alpha: false })!;
  }

  /** Shows the swarm until the returned function is called. */
  start(): () => void {
    const onScreen = signal(false);
    const pageShown = signal(!document.hidden);
    const noteShown = () => (pageShown.value = !document.hidden);
    const sizes = new ResizeObserver(() => this.resize());
    const sights = new IntersectionObserver(
      (seen) => (onScreen.value = seen.at(-1)!.isIntersecting),
    );
    const stopRunning = effect(() => (onScreen.value && pageShown.value ? this.run() : undefined));

    sizes.observe(this.canvas);
    sights.observe(this.canvas);
    document.addEventListener("visibilitychange", noteShown);
    return () => {
      stopRunning();
      sizes.disconnect();
      sights.disconnect();
      document.removeEventListener("visibilitychange", noteShown);
    };
  }

  /** After the user has done something. */
  redraw(): void {
    this.urgent = true;
    wake();
  }

  zoom(by: number, x?: number, y?: number): void {
    this.camera.scale(by, x, y);
    this.redraw();
  }

  pan(dx: number, dy: number): void {
    this.camera.pan(dx, dy);
    this.redraw();
  }

  fit(): void {
    this.camera.fitting = true;
    this.redraw();
  }

  nodeAt(x: number, y: number): Node | undefined {
    return this.camera.nodeAt(swarm.peek()?.nodes ?? [], x, y);
  }

  private run(): () => void {
    const stops = [
      followSwarm(),
      animate(this.paint),
      swarm.subscribe((now) => {
        const present = new Set(now?.nodes);
        this.labels = this.labels.filter(({ node }) => present.has(node));
        if (!present.has(this.pointed.peek()!)) this.pointed.value = undefined;
        this.stale = true;
        wake();
      }),
      colours.subscribe(() => this.redraw()),
      this.pointed.subscribe(() => this.redraw()),
    ];
    return () => stops.forEach((stop) => stop());
  }

  private resize(): void {
    const { canvas, camera, pen } = this;
    if (!canvas.clientWidth || !canvas.clientHeight) return;
    camera.width = canvas.clientWidth;
    camera.height = canvas.clientHeight;
    canvas.width = Math.round(camera.width * devicePixelRatio);
    canvas.height = Math.round(camera.height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = CANVAS_FONT;

    // A new size wipes the canvas, and the next frame would be too late to hide that.
    this.placed = false;
    this.redraw();
    this.paint(performance.now(), false);
  }

  private paint = (now: number, moved: boolean): boolean => {
    const { camera, pen } = this;
    const shown = swarm.peek();
    const still = reducedMotion.matches;
    if (!shown || !camera.width) return false;
    if (still && !isSettled() && !moved && !this.urgent) return false;

    const cramped = camera.width * camera.height < LEAST_ROOM * shown.nodes.length;
    this.stale ||= moved;
    if (cramped && !still && !this.urgent && now - this.drawnAt < CRAMPED_MS) return true;

    const gliding = !this.holding && camera.fit(shown.nodes, still || !this.placed ? 1 : 0.2);
    const changed = gliding || this.stale || this.urgent;
    const relabel = still || !this.placed || now - this.labelledAt > LABELS_MS;
    if (!changed && !(relabel && this.labelsStale)) return this.labelsStale;

    if (relabel) {
      this.labels = chooseLabels(shown.nodes, camera, pen);
      this.labelledAt = now;
    }
    draw({
      ...shown,
      pen,
      camera,
      colours: colours.peek(),
      labels: this.labels,
      pointed: this.pointed.peek(),
    });
    this.stale = this.urgent = false;
    this.drawnAt = now;
    this.placed = true;
    this.labelsStale = !relabel;
    return gliding || this.labelsStale;
  };
}
