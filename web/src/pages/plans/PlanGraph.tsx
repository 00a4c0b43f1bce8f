import { useSignal } from "@preact/signals";
import { useEffect, useId, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { words } from "../../core/format";
import { Button } from "../../ui/Button";
import { toneOf } from "../../ui/parts";
import { HEIGHT, layOut, WIDTH, type Cell } from "./layout";
import "./plans.css";

/** Beyond this a drawing shows nothing that a list does not. */
export const MOST_DRAWN = 500;
const MOST_NAMED = 5;
const [LEAST_SCALE, LEGIBLE_SCALE, ZOOM] = [0.02, 0.75, 1.4];

export interface Node {
  id: string;
  depends_on: string[];
  label: string;
  agent: string;
  status?: string;
}

interface Props {
  nodes: Node[];
  /** Places in `nodes`. */
  chosen?: number;
  onChoose: (at: number) => void;
}

function spoken({ label, status, agent, depends_on }: Node): string {
  const more = depends_on.length - MOST_NAMED;
  const after = depends_on.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
  return [label, status && words(status), agent, after && `after ${after}`]
    .filter(Boolean)
    .join(", ");
}

const nearest = (cells: Cell[], to: Cell): Cell | undefined => {
  const distance = ({ x, y }: Cell) => Math.abs(x - to.x) * 1000 + Math.abs(y - to.y);
  return cells.sort((a, b) => distance(a) - distance(b))[0];
};

/** One stop for Tab. Left and right follow the dependencies; up and down stay in a column. */
export function PlanGraph({ nodes, chosen, onChoose }: Props) {
  const shape = JSON.stringify(nodes.map(({ id, depends_on }) => [id, depends_on]));
  const { boxes, lines, width, height } = useMemo(() => layOut(nodes), [shape]);
  const frame = useRef<HTMLDivElement>(null);
  const focused = useSignal<number | undefined>(undefined);
  const scale = useSignal(1);
  const steered = useRef(false); // until then, the view follows the work
  const steer = () => (steered.current = true);
  const help = useId();
  const lit = focused.value ?? chosen;
  const start = boxes.find(({ column }) => column === 0)?.step;
  const stop = boxes[lit ?? -1]?.step ?? start;

  const buttonOf = (at = -1) => frame.current!.querySelectorAll("button")[at];

  /** Only the graph scrolls: the page stays where it is. */
  function reveal(at = -1, always = false) {
    const [view, box] = [frame.current!, buttonOf(at)?.getBoundingClientRect()];
    const seen = view.getBoundingClientRect();
    if (!box) return;
    if (always || box.left < seen.left || box.right > seen.right)
      view.scrollLeft += (box.left + box.right - seen.left - seen.right) / 2;
    if (always || box.top < seen.top || box.bottom > seen.bottom)
      view.scrollTop += (box.top + box.bottom - seen.top - seen.bottom) / 2;
  }

  function fitting(): number {
    const view = frame.current!;
    const tallest = parseFloat(getComputedStyle(view).maxHeight);
    return Math.min(1, (view.offsetWidth - 2) / width, (tallest - 2) / height);
  }

  const zoomTo = (wanted: number) => (scale.value = Math.min(Math.max(wanted, LEAST_SCALE), 1));
  const busiest = ["running", "failed", "budget_exceeded"]
    .map((wanted) => nodes.findIndex(({ status }) => status === wanted))
    .find((at) => at >= 0);

  // Not a layout effect: in a dialog, there is nothing to measure until that has opened.
  useEffect(() => void (fitting() >= LEGIBLE_SCALE && zoomTo(fitting())), [width, height]);
  useLayoutEffect(() => reveal(chosen ?? busiest ?? start, true), [scale.value]);
  useLayoutEffect(() => reveal(chosen), [chosen, shape]);
  useLayoutEffect(() => reveal(steered.current ? undefined : (chosen ?? busiest)), [busiest]);

  function onKey(event: KeyboardEvent, box: Cell) {
    const linked = (near: "from" | "to", far: "from" | "to") =>
      lines.filter((line) => line[near] === box.step).map((line) => boxes[line[far]]!);
    const inColumn = (column: number) => boxes.filter((other) => other.column === column);
    const or = (cells: Cell[], column: number) => (cells.length ? cells : inColumn(column));
    const candidates = {
      ArrowLeft: () => linked("to", "from"),
      ArrowRight: () => or(linked("from", "to"), box.column + 1),
      ArrowUp: () => inColumn(box.column).filter(({ y }) => y < box.y),
      ArrowDown: () => inColumn(box.column).filter(({ y }) => y > box.y),
      Home: () => inColumn(0),
      End: () => inColumn(Math.max(...boxes.map(({ column }) => column))),
    }[event.key];

    if (!candidates || event.altKey || event.metaKey) return;
    event.preventDefault();
    buttonOf(nearest(candidates(), box)?.step)?.focus();
  }

  const touches = (line: { from: number; to: number }) => line.from === lit || line.to === lit;
  const joined = (some: typeof lines) => some.map(({ path }) => path).join("");

  return (
    <div class="plan-graph" onPointerDown={steer} onWheel={steer} onKeyDown={steer}>
      <div class="plan-frame" ref={frame}>
        <div
          class="plan-extent"
          style={{ width: width * scale.value, height: height * scale.value }}
        >
          <div
            class="plan-sheet"
            role="group"
            aria-label="Graph of steps"
            aria-describedby={help}
            style={{ width, height, scale: `${scale.value}`, "--scale": scale.value }}
          >
            <svg width={width} height={height} aria-hidden="true">
              <path d={joined(lines)} />
              <path class="lit" d={joined(lines.filter(touches))} />
            </svg>
            {boxes.map((box, at) => {
              const node = nodes[at]!;
              return (
                <button
                  key={at}
                  type="button"
                  class={`plan-node tone-${toneOf(node.status ?? "")}`}
                  data-status={node.status}
                  style={{ left: box.x, top: box.y - HEIGHT / 2, width: WIDTH, height: HEIGHT }}
                  title={node.label}
                  aria-label={spoken(node)}
                  aria-pressed={at === chosen}
                  tabIndex={at === stop ? 0 : -1}
                  onClick={() => onChoose(at)}
                  onFocus={() => (focused.value = at)}
                  onBlur={() => (focused.value = undefined)}
                  onKeyDown={(event) => onKey(event, box)}
                >
                  {node.status && <span class="light" />}
                  <strong class="clip">{node.label}</strong>{" "}
                  <small class="clip">
                    {[node.status && words(node.status), node.agent].filter(Boolean).join(" · ")}
                  </small>
                </button>
              );
            })}
          </div>
        </div>
      </div>
      <div class="row plan-tools">
        <small class="muted grow" id={help}>
          The arrow keys move between steps, and Enter opens one.
        </small>
        <Button
          kind="quiet"
          icon="minus"
          label="Zoom out"
          onClick={() => zoomTo(scale.value / ZOOM)}
        />
        <Button
          kind="quiet"
          icon="plus"
          label="Zoom in"
          onClick={() => zoomTo(scale.value * ZOOM)}
        />
        <Button kind="quiet" icon="fit" label="Show it all" onClick={() => zoomTo(fitting())} />
      </div>
    </div>
  );
}
