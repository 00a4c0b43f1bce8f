import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { useResource } from "../../core/resource";
import { colours, type Colour } from "../../graph/colours";
import { Await } from "../../ui/parts";
import type { Plot } from "./plot";

export interface Series {
  title: string;
  /** Follows a single value. */
  unit?: string;
  colour: Colour;
  values: number[];
  format: (value: number) => string;
  /** The top of the axis while every value is zero. */
  emptyTop: number;
  /** The whole chart in a few words. */
  summary: string;
}

const moment = new Intl.DateTimeFormat("en", {
  weekday: "short",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});

/** To the keyboard it is a slider over time, whose value is read out. */
export function Chart({ times, series }: { times: number[]; series: Series }) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<Plot>();
  const chosen = useSignal<number | null>(null);
  const code = useResource(() => import("./plot"));
  const [loaded, theme] = [code.data.value, colours.value];
  const { title, values, format, unit, summary } = series;
  const last = times.length - 1;

  useEffect(() => {
    plot.current =
      loaded && new loaded.Plot(box.current!, series, theme, (at) => (chosen.value = at));
    return () => plot.current?.destroy();
  }, [loaded, theme]);
  useEffect(() => plot.current?.show(times, values), [loaded, theme, times]);

  function onKeyDown(event: KeyboardEvent) {
    const at = chosen.value ?? last + 1;
    const to = {
      ArrowLeft: at - 1,
      ArrowRight: at + 1,
      PageDown: at - 10,
      PageUp: at + 10,
      Home: 0,
      End: last,
    }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    plot.current?.point(Math.max(0, Math.min(to, last)));
  }

  const at = chosen.value;
  const reading =
    at === null || at > last
      ? summary
      : `${moment.format(times[at]! * 1000)}: ${format(values[at]!)} ${unit ?? ""}`.trim();

  return (
    <div class="ops-chart">
      <div class="ops-between">
        <h3>{title}</h3>
        <small class="muted clip">{reading}</small>
      </div>
      {!loaded && code.error.value && <Await from={code}>{() => null}</Await>}
      <div
        class="ops-plot"
        ref={box}
        tabIndex={0}
        role="slider"
        aria-label={title}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={at ?? last}
        aria-valuetext={reading}
        onKeyDown={onKeyDown}
        onBlur={() => plot.current?.point(null)}
      />
    </div>
  );
}
