/** uPlot, dressed in the theme. It is a chunk of its own, fetched when a chart is first shown. */
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { CANVAS_FONT, faded, type Colours } from "../../graph/colours";
import type { Series } from "./Chart";

const DAY_SECS = 86_400;
const day = new Intl.DateTimeFormat("en", { weekday: "short" });

function tickText(time: number, gap: number): string {
  const date = new Date(time * 1000);
  const clock = date.toTimeString().slice(0, 5);
  return gap >= DAY_SECS || clock === "00:00" ? day.format(date) : clock;
}

export class Plot {
  private chart: uPlot;
  private sizes: ResizeObserver;

  constructor(
    box: HTMLElement,
    series: Series,
    colours: Colours,
    onPoint: (index: number | null) => void,
  ) {
    const colour = colours[series.colour];
    const axis = { stroke: colours.muted, font: CANVAS_FONT, ticks: { show: false } };
    const size = () => ({ width: box.clientWidth, height: box.clientHeight });

    this.chart = new uPlot(
      {
        ...size(),
        padding: [8, 20, 0, 0], // room for half of a time that is centred on the right edge
        legend: { show: false },
        cursor: { y: false, drag: { x: false, y: false }, points: { size: 7, fill: colour } },
        scales: {
          y: { range: (_chart, _least, most) => [0, most > 0 ? most * 1.1 : series.emptyTop] },
        },
        axes: [
          {
            ...axis,
            size: 22,
            space: 56,
            grid: { show: false },
            values: (_chart, ticks, _axis, _space, gap) => ticks.map((tick) => tickText(tick, gap)),
          },
          {
            ...axis,
            size: 58,
            space: 24,
            grid: { stroke: colours.line, width: 1 },
            values: (_chart, ticks) => ticks.map(series.format),
          },
        ],
        series: [
          {},
          { stroke: colour, width: 1.5, fill: faded(colour, 0.14), points: { show: false } },
        ],
        hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? null)] },
      },
      [[], []],
      box,
    );
    this.sizes = new ResizeObserver(() => box.clientWidth && this.chart.setSize(size()));
    this.sizes.observe(box);
  }

  show(times: number[], values: number[]): void {
    this.chart.setData([times, values]);
  }

  /** Puts the cursor on a value, or takes it away. */
  point(index: number | null): void {
    const time = index === null ? undefined : this.chart.data[0][index];
    this.chart.setCursor(
      time === undefined
        ? { left: -10, top: -10 }
        : { left: Math.max(0, this.chart.valToPos(time, "x")), top: 1 },
    );
  }

  destroy(): void {
    this.sizes.disconnect();
    this.chart.destroy();
  }
}
