import { Following } from "../../ui/Following";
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

export function Transcript({ talk, name, hint }: { talk: Talk; name: string; hint: string }) {
  const entries = talk.entries.value;
  const live = talk instanceof Live;

  return (
    <Following class="voice-transcript" label="Transcript">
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
    </Following>
  );
}
