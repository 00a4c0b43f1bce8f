import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { clock } from "../core/format";
import { logHistory, logLines, type LogLine } from "../core/log";
import { href } from "../core/tabs";
import { Await, Empty } from "../ui/parts";

const Line = ({ line }: { line: LogLine }) =>
  useMemo(
    () => (
      <div class={`log-line ${line.severity}`}>
        <time dateTime={line.timestamp}>{clock(line.timestamp)}</time>
        <span>
          {line.mission_id && <a href={href("missions", line.mission_id)}>{line.agent_name}</a>}{" "}
          {line.text}
        </span>
      </div>
    ),
    [line.id],
  );

export default function Log() {
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const lines = logLines.value;

  // It keeps to the newest line, unless the reader has scrolled up.
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [lines]);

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
        (following.current = log.scrollHeight - log.scrollTop - log.clientHeight < 40)
      }
    >
      {lines.map((line) => (
        <Line key={line.id} line={line} />
      ))}
    </div>
  );
}
