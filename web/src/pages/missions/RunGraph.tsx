import { useEffect, useRef } from "preact/hooks";
import { money, shortened, words } from "../../core/format";
import { standingOf, type Run } from "../../core/types";
import { toneOf } from "../../ui/parts";
import { lightOf } from "./bits";
import type { RunsProps } from "./RunTree";
import { runName, treeOf, type Branch } from "./tree";

const [WIDTH, HEIGHT, COLUMN, ROW, MARGIN] = [184, 44, 240, 54, 14];
const NAME_CHARACTERS = 20;

interface Placed {
  run: Run;
  x: number;
  y: number;
  children: Placed[];
}

/** Left to right. Each leaf has a row of its own, and a parent sits midway between its children. */
function layOut(runs: Run[]): Placed[] {
  let leaves = 0;
  const place = (branch: Branch): Placed => {
    const children = branch.children.map(place);
    const y = children[0] ? (children[0].y + children.at(-1)!.y) / 2 : MARGIN + leaves++ * ROW;
    return { run: branch.run, x: MARGIN + branch.level * COLUMN, y, children };
  };
  const flatten = (node: Placed): Placed[] => [node, ...node.children.flatMap(flatten)];
  return treeOf(runs).map(place).flatMap(flatten);
}

function curve(from: Placed, to: Placed): string {
  const [start, middle] = [from.x + WIDTH, (from.x + WIDTH + to.x) / 2];
  const [a, b] = [from.y + HEIGHT / 2, to.y + HEIGHT / 2];
  return `M${start} ${a}C${middle} ${a} ${middle} ${b} ${to.x} ${b}`;
}

export function RunGraph({ runs, chosen, linkTo }: RunsProps) {
  const nodes = layOut(runs);
  const width = Math.max(0, ...nodes.map(({ x }) => x)) + WIDTH + MARGIN;
  const height = Math.max(0, ...nodes.map(({ y }) => y)) + HEIGHT + MARGIN;
  const box = useRef<HTMLDivElement>(null);

  // A graph too large for its box opens on the chosen run, or else on the first.
  useEffect(() => {
    const node = nodes.find(({ run }) => run.id === chosen) ?? nodes[0];
    const { clientWidth, clientHeight } = box.current!;
    if (node)
      box.current!.scrollTo(
        node.x + (WIDTH - clientWidth) / 2,
        node.y + (HEIGHT - clientHeight) / 2,
      );
  }, []);

  return (
    <div class="run-graph" ref={box}>
      <svg width={width} height={height} role="group" aria-label="Graph of runs">
        {nodes.flatMap((node) =>
          node.children.map((child) => <path key={child.run.id} d={curve(node, child)} />),
        )}
        {nodes.map(({ run, x, y }) => (
          <g key={`run-${run.id}`} transform={`translate(${x} ${y})`}>
            <title>{runName(run)}</title>
            <a
              href={linkTo(run.id)}
              class={`tone-${toneOf(lightOf(run))}`}
              aria-current={run.id === chosen}
            >
              <rect width={WIDTH} height={HEIGHT} rx={6} />
              <circle class="light" cx={14} cy={15} r={3.5} />
              <text x={24} y={19}>
                {shortened(runName(run), NAME_CHARACTERS)}
              </text>
              <text x={24} y={35} class="run-graph-note">
                {words(standingOf(run))} · {money(run.cost_usd)}
              </text>
            </a>
          </g>
        ))}
      </svg>
    </div>
  );
}
