/** Pan and zoom over a picture, by pointer, wheel, pinch and keys. It fits all until it is moved. */
import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { SLOP, steerByKey, zoomOf } from "../../graph/steering";
import type { Picture } from "./layout";

/** A point of the picture is drawn at point * zoom + (x, y). */
interface Camera {
  x: number;
  y: number;
  zoom: number;
}

function fitted({ dots }: Picture, width: number, height: number): Camera {
  const [xs, ys] = [dots.map((dot) => dot.x), dots.map((dot) => dot.y)];
  const [left, right] = [Math.min(...xs, 0), Math.max(...xs, 0)];
  const [top, bottom] = [Math.min(...ys, 0), Math.max(...ys, 0)];
  const room = Math.min((width * 0.8) / (right - left + 1), (height - 90) / (bottom - top + 1));
  const zoom = Math.min(Math.max(room, 0.02), 1.8);
  return {
    x: (width - (left + right) * zoom) / 2,
    y: (height - (top + bottom) * zoom) / 2,
    zoom,
  };
}

export function useViewport(picture: Picture) {
  const ref = useRef<SVGSVGElement>(null);
  const size = useSignal({ width: 800, height: 560 });
  const moved = useSignal<Camera | undefined>(undefined);
  const pointers = useRef(new Map<number, { x: number; y: number }>()).current;
  const dragged = useRef(false);
  const camera = () => moved.value ?? fitted(picture, size.value.width, size.value.height);

  useLayoutEffect(() => {
    const watcher = new ResizeObserver(([entry]) => {
      const { width = 0, height = 0 } = entry?.contentRect ?? {};
      if (width) size.value = { width, height };
    });
    if (ref.current) watcher.observe(ref.current);
    return () => watcher.disconnect();
  }, [size]);

  function pan(dx: number, dy: number) {
    const { x, y, zoom } = camera();
    moved.value = { x: x + dx, y: y + dy, zoom };
  }
  function scale(by: number, atX = size.value.width / 2, atY = size.value.height / 2) {
    const { x, y, zoom } = camera();
    const change = Math.min(Math.max(zoom * by, 0.02), 12) / zoom;
    moved.value = { x: atX + (x - atX) * change, y: atY + (y - atY) * change, zoom: zoom * change };
  }
  const fit = () => void (moved.value = undefined);
  function pointOf(event: MouseEvent) {
    const { left = 0, top = 0 } = ref.current?.getBoundingClientRect() ?? {};
    return { x: event.clientX - left, y: event.clientY - top };
  }

  const release = (event: PointerEvent) => void pointers.delete(event.pointerId);
  const handlers: JSX.DOMAttributes<SVGSVGElement> = {
    onPointerDown(event) {
      if (event.button === 0) pointers.set(event.pointerId, pointOf(event));
      dragged.current = pointers.size > 1;
    },
    onPointerMove(event) {
      const [at, last] = [pointOf(event), pointers.get(event.pointerId)];
      if (!last || (!dragged.current && Math.hypot(at.x - last.x, at.y - last.y) < SLOP)) return;
      const other = [...pointers.values()].find((point) => point !== last);
      dragged.current = true;
      ref.current?.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, at);
      if (!other) return pan(at.x - last.x, at.y - last.y);
      const before = Math.hypot(last.x - other.x, last.y - other.y) || 1;
      scale(Math.hypot(at.x - other.x, at.y - other.y) / before, other.x, other.y);
    },
    onPointerUp: release,
    onPointerCancel: release,
    onWheel(event) {
      const { x, y } = pointOf(event);
      event.preventDefault();
      scale(zoomOf(event), x, y);
    },
    onKeyDown: (event) => steerByKey(event, { pan, zoom: scale, fit }),
  };
  return { ref, camera: camera(), handlers, scale, fit };
}
