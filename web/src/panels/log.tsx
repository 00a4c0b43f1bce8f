import { useSignal } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { clock } from "../core/format";
import { logHistory, logLines, type LogLine } from "../core/log";
import { href } from "../core/tabs";
import { Await, Empty } from "../ui/parts";

/** An answer is Markdown. In one line, its heading and bold marks are only noise. */
const MARKS = /(?<=^|\s)#{1,6} |\*\*/g;

/** When this many lines come at once, only the last few are laid out until the reader scrolls up. */
const FLOOD = 8;
const TAIL = 50;

/** A lull shorter than this does not end a flood: laying out every line takes several frames. */
const LULL_MS = 2000;

const Line = ({ line }: { line: LogLine }) =>
  useMemo(
    () => (
      <div class={`log-line ${line.severity}`}>
        <time dateTime={line.timestamp}>{clock(line.timestamp)}</time>
        <span>
          {line.mission_id && (
            <a href={href("missions", line.mission_id)}>
              {line.lineage?.join(" › ") ?? line.agent_name}
            </a>
          )}{" "}
          {line.severity === "success" ? line.text.replace(MARKS, "") : line.text}
        </span>
      </div>
    ),
    [line.id],
  );

export default function Log() {
  const box = useRef<HTMLDivElement>(null);
  const following = useSignal(true);
  const newest = useRef<LogLine>();
  const floodedAt = useRef(-Infinity);
  const all = logLines.value;
  const flooded = useMemo(() => {
    const before = newest.current;
    newest.current = all.at(-1);
    if (before && !all.slice(-FLOOD).some(({ id }) => id === before.id))
      floodedAt.current = performance.now();
    return performance.now() - floodedAt.current < LULL_MS;
  }, [all]);
  const lines = flooded && following.value ? all.slice(-TAIL) : all;

  // It keeps to the newest line, unless the reader has scrolled up.
  useLayoutEffect(() => {
    if (following.value) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [all]);

  if (lines.length === 0)
    return (
      <Await from={logHistory}>
        {() => <Empty title="Nothing logged">Agents report here as they work.</Empty>}
      </Await>
    );
  return (
    <div
      class="log"
      ref={box}
      role="log"
      aria-live="off"
      aria-label="Log lines"
      tabIndex={0}
      onScroll={({ currentTarget: log }) =>
        (following.value = log.scrollHeight - log.scrollTop - log.clientHeight < 40)
      }
    >
      {lines.map((line) => (
        <Line key={line.id} line={line} />
      ))}
    </div>
  );
}
