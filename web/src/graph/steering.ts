/** How keys, wheels and presses move a picture: the same for the swarm and the Neural Map. */

export const ZOOM_STEP = 1.4;
/** A press that moves less than this many pixels is a click. */
export const SLOP = 4;
const KEY_STEP = 40;

interface Steerable {
  pan(dx: number, dy: number): void;
  zoom(by: number): void;
  fit(): void;
}

const KEYS: Record<string, (view: Steerable) => void> = {
  ArrowLeft: (view) => view.pan(KEY_STEP, 0),
  ArrowRight: (view) => view.pan(-KEY_STEP, 0),
  ArrowUp: (view) => view.pan(0, KEY_STEP),
  ArrowDown: (view) => view.pan(0, -KEY_STEP),
  "+": (view) => view.zoom(ZOOM_STEP),
  "=": (view) => view.zoom(ZOOM_STEP),
  "-": (view) => view.zoom(1 / ZOOM_STEP),
  "0": (view) => view.fit(),
};

export function steerByKey(event: KeyboardEvent, view: Steerable): void {
  const act = KEYS[event.key];

  if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act(view);
}

/** A pinch on a touchpad comes as small steps with Ctrl. Some mice count lines, not pixels. */
export function zoomOf({ deltaY, deltaMode, ctrlKey }: WheelEvent): number {
  const pixels = deltaY * (deltaMode ? 30 : ctrlKey ? 5 : 1);

  return Math.exp(-Math.max(-200, Math.min(pixels, 200)) / 500);
}
