/** One talk: its transcript and its controls. */
import { useContext, useEffect, useMemo, useRef } from "preact/hooks";
import { money } from "../../core/format";
import { listen } from "../../core/live";
import { Shown } from "../../core/resource";
import { Button } from "../../ui/Button";
import { FileButton } from "../../ui/FileButton";
import { Notice, type Tone } from "../../ui/parts";
import { askToCancel } from "../missions/actions";
import { Live } from "./live";
import type { Party, Voices } from "./speech";
import type { Phase, Talk } from "./talk";
import { Transcript } from "./Transcript";
import { Turns } from "./turns";

const PHASES: Record<Phase, [string, Tone]> = {
  off: ["Microphone off", "plain"],
  connecting: ["Connecting", "busy"],
  listening: ["Listening", "good"],
  hearing: ["Hearing you", "good"],
  muted: ["Muted", "warn"],
  transcribing: ["Transcribing", "busy"],
  working: ["Working", "busy"],
  speaking: ["Speaking", "busy"],
};

const AUDIO_FILES = "audio/*,.wav,.mp3,.m4a,.webm,.ogg,.opus";

const isBusy = (talk: Talk) => ["transcribing", "working"].includes(talk.phase.value);

function Level({ talk }: { talk: Talk }) {
  return (
    <span class="voice-level" aria-hidden="true" hidden={!talk.microphone.on.value}>
      <span style={{ transform: `scaleX(${talk.microphone.level.value})` }} />
    </span>
  );
}

function TurnsButtons({ talk, canHear }: { talk: Turns; canHear: boolean }) {
  const [phase, running] = [talk.phase.value, talk.running.value];
  return (
    <>
      {talk.microphone.on.value ? (
        <Button icon="stop" onClick={() => talk.pause()}>
          Stop listening
        </Button>
      ) : (
        <Button kind="primary" icon="microphone" disabled={!canHear} onClick={() => talk.listen()}>
          Start listening
        </Button>
      )}
      {canHear && (
        <FileButton
          icon="upload"
          disabled={isBusy(talk)}
          accept={AUDIO_FILES}
          what="Recording"
          onFiles={([file]) => talk.send(file)}
        >
          Upload a recording
        </FileButton>
      )}
      {phase === "hearing" && <Button onClick={talk.finishUtterance}>Done speaking</Button>}
      {running && <Button onClick={() => askToCancel(running)}>Cancel mission</Button>}
      {talk.lastAnswer.value && ["off", "listening"].includes(phase) && (
        <Button icon="play" onClick={talk.repeat}>
          Say it again
        </Button>
      )}
    </>
  );
}

function LiveButtons({ talk }: { talk: Live }) {
  const on = talk.microphone.on.value;
  if (!talk.isOpen.value)
    return (
      <Button kind="primary" icon="microphone" onClick={() => talk.listen()}>
        Start session
      </Button>
    );
  return (
    <>
      <Button icon="stop" onClick={talk.end}>
        End session
      </Button>
      <Button icon="microphone" onClick={() => (on ? talk.pause() : talk.listen())}>
        {on ? "Mute" : "Unmute"}
      </Button>
    </>
  );
}

function Draft({ talk }: { talk: Talk }) {
  const text = talk.draft.value.trim();
  const isAway = talk instanceof Live && (!talk.isOpen.value || talk.phase.value === "connecting");
  const canSend = text !== "" && !isAway && !isBusy(talk);

  function send(event: Event) {
    event.preventDefault();
    if (!canSend) return;
    talk.draft.value = "";
    talk.say(text);
  }

  return (
    <form class="voice-draft" onSubmit={send}>
      <textarea
        class="input"
        rows={1}
        aria-label="Words to send"
        placeholder="Or type"
        value={talk.draft.value}
        onInput={({ currentTarget }) => (talk.draft.value = currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter" && !event.shiftKey && !event.isComposing) send(event);
        }}
      />
      <Button submit icon="send" disabled={!canSend}>
        Send
      </Button>
    </form>
  );
}

interface Props {
  party: Party;
  name: string;
  live: boolean;
  voices: Voices;
  canHear: boolean;
}

/** Give it a new key for another party or way of talking. */
export function Console({ party, name, live, voices, canHear }: Props) {
  const latest = useRef(voices);
  latest.current = voices;
  const talk = useMemo(() => (live ? new Live(party) : new Turns(party, () => latest.current)), []);
  const shown = useContext(Shown);
  const [label, tone] = PHASES[talk.phase.value];

  useEffect(() => () => talk.close(), []);
  // The page may already have all the audio, and an open microphone would start new work.
  useEffect(
    () =>
      listen(["engine:kill"], () => {
        talk.interrupt();
        talk.pause();
      }),
    [],
  );
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => event.key === "Escape" && talk.interrupt();
    // A page that cannot be seen does not listen.
    if (!shown) return talk.pause();
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [shown]);

  return (
    <section class="card voice-console" aria-label="Talk">
      <Transcript
        talk={talk}
        name={name}
        hint={
          live
            ? "Speak freely, and break in whenever you like. Work that you ask for becomes a mission."
            : "Say what you want done, and pause. It becomes a mission, and the answer is read aloud."
        }
      />
      <div class="stack voice-controls">
        {talk.problem.value && <Notice tone="bad">{talk.problem.value}</Notice>}
        <div class="row">
          {talk instanceof Live ? (
            <LiveButtons talk={talk} />
          ) : (
            <TurnsButtons talk={talk} canHear={canHear} />
          )}
          {talk.phase.value === "speaking" && (
            <Button icon="pause" onClick={() => talk.interrupt()}>
              Interrupt
            </Button>
          )}
          <span class="grow" />
          {talk instanceof Live && talk.cost.value !== null && (
            <small class="muted">{money(talk.cost.value)} this session</small>
          )}
          <Level talk={talk} />
          <span class={`status tone-${tone}`} role="status" aria-label="State">
            <span class="light" />
            {label}
          </span>
        </div>
        <Draft talk={talk} />
      </div>
    </section>
  );
}
