import { useLayoutEffect, useRef } from "preact/hooks";
import { Empty } from "../../ui/parts";
import { WatchedExchange } from "../missions/Exchange";
import "../missions/conversation.css";
import { Live } from "./live";
import type { Line, Talk } from "./talk";

function Spoken({ line, name }: { line: Line; name: string }) {
  return (
    <div class={line.who === "you" ? "exchange-message" : "exchange-answer"}>
      <strong class="clip">{line.who === "you" ? "You" : name}</strong>
      <p>
        {line.text} {line.cut && <small class="muted">(interrupted)</small>}
      </p>
    </div>
  );
}

/** It keeps to the newest words, unless the reader has scrolled up. */
export function Transcript({ talk, name, hint }: { talk: Talk; name: string; hint: string }) {
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const lastTop = useRef(0);
  const entries = talk.entries.value;
  const live = talk instanceof Live;

  useLayoutEffect(() => {
    const element = box.current!;
    const sizes = new ResizeObserver(
      () => following.current && element.scrollTo(0, element.scrollHeight),
    );
    sizes.observe(element.firstElementChild!);
    return () => sizes.disconnect();
  }, []);

  return (
    <div
      class="voice-transcript"
      ref={box}
      role="region"
      aria-label="Transcript"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        if (scrollHeight - scrollTop - clientHeight < 40) following.current = true;
        else if (scrollTop < lastTop.current) following.current = false;
        lastTop.current = scrollTop;
      }}
    >
      <div class="conversation">
        {entries.length === 0 && (
          <Empty icon="microphone" title={`Talk to ${name}`}>
            {hint}
          </Empty>
        )}
        {entries.map((entry, at) =>
          "mission" in entry ? (
            <div key={entry.mission.id} class={live ? "stack voice-mission" : undefined}>
              {live && <small class="muted">The voice started this mission, in your name</small>}
              <WatchedExchange mission={entry.mission} />
            </div>
          ) : (
            <Spoken key={at} line={entry} name={name} />
          ),
        )}
      </div>
    </div>
  );
}
