/** One agent's voice: on the Voice page, and as a tab of the agent's drawer. */
import { useSignal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { api, ApiError, path } from "../../core/api";
import { agents as roster } from "../../core/engine";
import type { Agent } from "../../core/types";
import { Field, Form, type Values } from "../../ui/Form";
import { Await } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { Player } from "./player";
import { BROWSER, LIVE, speak, useVoices, type Voices } from "./speech";

const LIVE_VOICES = ["Aoede", "Charon", "Fenrir", "Kore", "Leda", "Orus", "Puck", "Zephyr"];

/** [id, name] */
export function enginesOf(voices: Voices, own?: string | null): [string, string][] {
  const names = new Map([
    ["", "The default"],
    ...voices.speak.engines.map(({ id, name }): [string, string] => [id, name]),
    [BROWSER, "The browser"],
    [LIVE, "Gemini Live"],
  ]);
  return own && !names.has(own) ? [...names, [own, own]] : [...names];
}

export function VoiceForm(props: { agent: Agent; voices: Voices; onSaved?: () => void }) {
  const { agent, voices, onSaved } = props;
  const engine = useSignal(agent.voiceEngine ?? "");
  const player = useMemo(() => new Player(), []);
  const trial = useRef(new AbortController());
  const chosen = voices.speak.engines.find(
    ({ id }) => id === (engine.value || voices.speak.default),
  );

  useEffect(
    () => () => {
      trial.current.abort();
      player.close();
    },
    [],
  );

  async function listen(values: Values) {
    if (engine.value === LIVE) throw new ApiError("Gemini’s voices are heard only in a session.");
    trial.current.abort();
    trial.current = new AbortController();
    player.wake();
    const asked = {
      agent_id: agent.id,
      text: `Hello. I am ${agent.name}.`,
      engine: engine.value || voices.speak.default,
      voice: values.text("voice_id") || undefined,
    };
    await speak(asked, player, trial.current.signal);
  }

  async function save(values: Values) {
    const voice = { voice_engine: engine.value, voice_id: values.text("voice_id") };
    await api.put(path`/agents/${agent.id}`, voice);
    await roster.refresh();
    toast(`Saved ${agent.name}’s voice.`);
    onSaved?.();
  }

  return (
    <Form
      needs="admin"
      action="Save voice"
      also={{ action: "Try it", run: listen }}
      onSubmit={save}
    >
      <Field
        name="voice_engine"
        label="Engine"
        value={engine.value}
        options={enginesOf(voices, agent.voiceEngine)}
        hint={chosen?.problem}
        onInput={(id) => (engine.value = id)}
      />
      <Field
        key={engine.value}
        name="voice_id"
        label="Voice"
        value={engine.value === (agent.voiceEngine ?? "") ? agent.voiceId : ""}
        placeholder="The engine’s default"
        suggestions={engine.value === LIVE ? LIVE_VOICES : (chosen?.voices ?? [])}
      />
    </Form>
  );
}

export function AgentVoice({ agent }: { agent: Agent }) {
  const voices = useVoices({ agent_id: agent.id });
  return <Await from={voices}>{(found) => <VoiceForm agent={agent} voices={found} />}</Await>;
}
