import { useSignal } from "@preact/signals";
import { plural } from "../../core/format";
import { time, whenOf, type Result } from "./results";

const LINES = [
  ["p99", "p99_ms"],
  ["mean", "mean_ms"],
  ["p95", "p95_ms"],
] as const;

/** A target this many times the slowest figure is not drawn, since it would flatten the lines. */
const FAR = 4;

/** The least round number that is at least `ms`. */
function roundUp(ms: number): number {
  const power = 10 ** Math.floor(Math.log10(ms || 1));
  return power * ([1, 1.5, 2, 3, 4, 6, 8].find((step) => step * power >= ms) ?? 10);
}

const readingOf = (run: Result): string =>
  `${whenOf(run)}: mean ${time(run.mean_ms)}, p95 ${time(run.p95_ms)}, p99 ${time(run.p99_ms)}, ${run.status === "PASS" ? "passed" : "failed"}`;

/** One test's results, oldest first and evenly spaced. To the keyboard it is a slider over them. */
export function Chart({ runs }: { runs: Result[] }) {
  const chosen = useSignal<number | null>(null);
  const last = runs.length - 1;
  const at = Math.min(chosen.value ?? last, last);
  const { name, target_ms } = runs[last]!;
  const most = Math.max(...runs.flatMap((run) => [run.p99_ms, run.mean_ms]));
  const target = target_ms !== null && target_ms <= most * FAR ? target_ms : null;
  const top = roundUp(Math.max(target ?? 0, most));
  const x = (index: number) => `${((index + 0.5) / runs.length) * 100}%`;
  const y = (ms: number) => `${(1 - ms / top) * 100}%`;
  const point = (index: number) => (chosen.value = Math.max(0, Math.min(index, last)));

  function onKeyDown(event: KeyboardEvent) {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    point(to);
  }

  function onPointer(event: PointerEvent) {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    point(Math.floor(((event.clientX - box.left) / box.width) * runs.length));
  }

  return (
    <div class="bench-chart">
      <div class="row bench-between">
        <h3 class="clip">{name}</h3>
        <small class="muted">{readingOf(runs[at]!)}</small>
      </div>
      <div
        class="bench-plot"
        tabIndex={0}
        role="slider"
        aria-label={`Timeline of ${name}`}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={at}
        aria-valuetext={readingOf(runs[at]!)}
        onKeyDown={onKeyDown}
        onBlur={() => (chosen.value = null)}
      >
        <svg aria-hidden="true" onPointerMove={onPointer} onPointerDown={onPointer}>
          {[0, top / 2, top].map((ms) => (
            <g key={ms}>
              <line class="is-grid" x2="100%" y1={y(ms)} y2={y(ms)} />
              <text x={-8} y={y(ms)} dy={4}>
                {time(ms)}
              </text>
            </g>
          ))}
          <line class="is-grid" x1={x(at)} x2={x(at)} y2="100%" />
          {target !== null && <line class="is-target" x2="100%" y1={y(target)} y2={y(target)} />}
          {LINES.map(([title, key]) =>
            runs.map((run, index) => (
              <g key={title + run.id} class={`is-${title}`}>
                {index > 0 && (
                  <line
                    x1={x(index - 1)}
                    y1={y(runs[index - 1]![key])}
                    x2={x(index)}
                    y2={y(run[key])}
                  />
                )}
                <circle cx={x(index)} cy={y(run[key])} r={1.5} />
              </g>
            )),
          )}
          {runs.map((run, index) => (
            <svg key={run.id} x={x(index)} y={y(run.p95_ms)}>
              {run.status === "PASS" ? (
                <circle class="is-pass" r={3.5} />
              ) : (
                <path class="is-fail" d="M-4-4 4 4M4-4-4 4" />
              )}
            </svg>
          ))}
        </svg>
      </div>
      <div class="row bench-between muted">
        <small>
          {plural(runs.length, "result")} since {whenOf(runs[0]!)}
        </small>
        <small class="row bench-legend">
          {["mean", "p95", "p99", ...(target === null ? [] : ["target"])].map((title) => (
            <span key={title}>
              <svg aria-hidden="true">
                <line class={`is-${title}`} x2="100%" y1="50%" y2="50%" />
              </svg>
              {title}
            </span>
          ))}
          {target !== target_ms && <span>target {time(target_ms)}, off the top</span>}
          <span>● pass</span>
          <span>✕ fail</span>
        </small>
      </div>
    </div>
  );
}
