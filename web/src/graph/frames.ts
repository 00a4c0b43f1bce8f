/** One animation loop for every graph in the window. It stops when nothing moves. */
import { isSettled, layout } from "./swarm";

/** Draws a frame, and says whether it needs another. */
export type Painter = (now: number, moved: boolean) => boolean;

export const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/** With reduced motion the layout is worked out unseen, and shown at most this often. */
const STILL_MS = 1000;
const UNSEEN_WORK_MS = 6;

const painters = new Set<Painter>();
let requested = false;
let shownAt = 0;

/** Returns whether there are new positions to show. */
function step(now: number): boolean {
  if (isSettled()) return false;
  layout.tick();
  if (!reducedMotion.matches) return true;

  const until = performance.now() + UNSEEN_WORK_MS;
  while (!isSettled() && performance.now() < until) layout.tick();
  return isSettled() || now - shownAt > STILL_MS;
}

function frame(now: number): void {
  requested = false;
  if (painters.size === 0) return;

  const moved = step(now);
  let again = !isSettled();
  if (moved) shownAt = now;
  for (const paint of painters) again = paint(now, moved) || again;
  if (again) wake();
  else shownAt = Infinity;
}

export function wake(): void {
  if (requested || painters.size === 0) return;
  requested = true;
  shownAt = Math.min(shownAt, performance.now());
  requestAnimationFrame(frame);
}

export function animate(painter: Painter): () => void {
  painters.add(painter);
  wake();
  return () => void painters.delete(painter);
}
