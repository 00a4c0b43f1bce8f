/** Draws a picture. The lists beside it say the same, for keyboards and screen readers. */
import { useSignal } from "@preact/signals";
import { shortened } from "../../core/format";
import { go } from "../../core/tabs";
import { ZOOM_STEP } from "../../graph/steering";
import { Button } from "../../ui/Button";
import type { Arrow, Dot, Picture } from "./layout";
import { linkToItem, type View } from "./map";
import { useViewport } from "./viewport";

const LETTER_WIDTH = 6.2;
const LABEL_HEIGHT = 14;
const MOST_LETTERS = 32;

/** Dots shrink more slowly than the gaps between them, and never grow. */
const radiusOf = (dot: Dot, zoom: number): number =>
  Math.max(dot.radius * Math.min(zoom, 1) ** 0.6, 2);

function labelOf({ item }: Dot): string {
  const name = item.kind === "file" ? item.name.slice(item.name.lastIndexOf("/") + 1) : item.name;
  const short = shortened(name, MOST_LETTERS);
  return item.kind === "folder" ? `${short}/` : short;
}

/** Those whose labels overlap no earlier one's, so zooming in shows more. */
function labelled(dots: Dot[], zoom: number): Set<Dot> {
  const shown: { dot: Dot; x: number; y: number; half: number }[] = [];
  for (const dot of dots) {
    const [x, y] = [dot.x * zoom, dot.y * zoom + radiusOf(dot, zoom)];
    const half = (labelOf(dot).length * LETTER_WIDTH) / 2 + 3;
    const isFree = shown.every(
      (other) => Math.abs(other.y - y) > LABEL_HEIGHT || Math.abs(other.x - x) > other.half + half,
    );
    if (isFree) shown.push({ dot, x, y, half });
  }
  return new Set(shown.map(({ dot }) => dot));
}

function Line({ arrow, zoom, lit }: { arrow: Arrow; zoom: number; lit?: boolean }) {
  const { source, target, weight, byName } = arrow;
  const [dx, dy] = [(target.x - source.x) * zoom, (target.y - source.y) * zoom];
  const share = Math.max(1 - (radiusOf(target, zoom) + 3) / (Math.hypot(dx, dy) || 1), 0);
  return (
    <line
      class={`map-edge${byName ? " by-name" : ""}${lit === undefined ? "" : lit ? " lit" : " dim"}`}
      x1={source.x * zoom}
      y1={source.y * zoom}
      x2={source.x * zoom + dx * share}
      y2={source.y * zoom + dy * share}
      stroke-width={Math.min(0.8 + Math.log10(weight), 4)}
      marker-end="url(#map-arrow)"
    />
  );
}

export function Chart({ view, picture, label }: { view: View; picture: Picture; label: string }) {
  const { ref, camera, handlers, scale, fit } = useViewport(picture);
  const pointedId = useSignal<string | undefined>(undefined);
  const pointed = picture.dots.find((dot) => dot.item.id === pointedId.value);
  const touches = (arrow: Arrow) => arrow.source === pointed || arrow.target === pointed;
  const near = new Set(picture.arrows.filter(touches).flatMap((one) => [one.source, one.target]));
  const named = labelled(pointed ? [pointed, ...near] : picture.dots, camera.zoom);
  const languages = [...new Set(picture.dots.map((dot) => dot.item.language ?? "Mixed"))].sort();
  const { zoom } = camera;

  return (
    <div class="map-chart">
      <svg ref={ref} role="img" aria-label={label} tabindex={0} {...handlers}>
        <marker
          id="map-arrow"
          viewBox="0 0 8 8"
          refX="7"
          refY="4"
          markerWidth="7"
          markerHeight="7"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0 8 4 0 8z" />
        </marker>
        <g transform={`translate(${camera.x} ${camera.y})`} data-zoom={zoom}>
          {picture.rings.map((radius) => (
            <circle key={radius} class="map-ring" r={radius * zoom} />
          ))}
          {picture.arrows.map((arrow, index) => (
            <Line key={index} arrow={arrow} zoom={zoom} lit={pointed && touches(arrow)} />
          ))}
          {picture.dots.map((dot) => (
            <g
              key={dot.item.id}
              class={`map-dot${dot.isTarget ? " target" : ""}${pointed && dot !== pointed && !near.has(dot) ? " dim" : ""}`}
              data-language={dot.item.language}
              transform={`translate(${dot.x * zoom} ${dot.y * zoom})`}
              onPointerEnter={() => (pointedId.value = dot.item.id)}
              onPointerLeave={() => (pointedId.value = undefined)}
              onClick={() => dot.isTarget || go(linkToItem(view, dot.item))}
            >
              <title>{`${dot.item.kind} ${dot.item.id}`}</title>
              <circle r={radiusOf(dot, zoom)} />
            </g>
          ))}
          {[...named].map((dot) => (
            <text
              key={dot.item.id}
              class="map-label"
              x={dot.x * zoom}
              y={dot.y * zoom + radiusOf(dot, zoom) + 12}
            >
              {labelOf(dot)}
            </text>
          ))}
        </g>
      </svg>
      <div class="map-tools">
        <Button icon="plus" label="Zoom in" onClick={() => scale(ZOOM_STEP)} />
        <Button icon="minus" label="Zoom out" onClick={() => scale(1 / ZOOM_STEP)} />
        <Button icon="fit" label="Fit all" onClick={fit} />
      </div>
      <div class="map-legend muted">
        {languages.map((language) => (
          <span key={language} data-language={language}>
            <i class="map-swatch" /> {language}
          </span>
        ))}
        <span>
          <i class="map-stroke" /> Depends on
        </span>
        <span>
          <i class="map-stroke by-name" /> Matched by name only
        </span>
      </div>
    </div>
  );
}
