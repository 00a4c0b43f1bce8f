/** Each agent's voice, and the engines that there are. */
import { useSignal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { api, ApiError, path } from "../../core/api";
import { agents as roster } from "../../core/engine";
import type { Agent } from "../../core/types";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Badge, Card } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { toast } from "../../ui/toast";
import { Player } from "./player";
import { BROWSER, LIVE, speak, type Voices } from "./speech";

const LIVE_VOICES = ["Aoede", "Charon", "Fenrir", "Kore", "Leda", "Orus", "Puck", "Zephyr"];

/** [id, name] */
function enginesOf(voices: Voices, own?: string | null): [string, string][] {
  const names = new Map([
    ["", "The default"],
    ...voices.speak.engines.map(({ id, name }): [string, string] => [id, name]),
    [BROWSER, "The browser"],
    [LIVE, "Gemini Live"],
  ]);
  return own && !names.has(own) ? [...names, [own, own]] : [...names];
}

function VoiceDialog(props: { agent: Agent; voices: Voices; onClose: () => void }) {
  const { agent, voices, onClose } = props;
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
    onClose();
  }

  return (
    <Dialog title={`${agent.name}’s voice`} onClose={onClose}>
      <Form action="Save voice" also={{ action: "Try it", run: listen }} onSubmit={save}>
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
    </Dialog>
  );
}

function Engines({ voices }: { voices: Voices }) {
  const rows = [
    ...voices.transcribe.engines.map((engine) => ({ ...engine, job: "Hears" })),
    ...voices.speak.engines.map((engine) => ({ ...engine, job: "Speaks" })),
  ];
  return (
    <Card title="Engines">
      <ul class="stack voice-engines" aria-label="Engines">
        {rows.map(({ id, job, name, local, ready, problem }) => (
          <li key={`${job}/${id}`}>
            <div class="row">
              <strong>{name}</strong>
              <span class="muted grow">
                {job}, {local ? "on this machine" : "in the cloud"}
              </span>
              <Badge tone={ready ? "good" : "warn"}>{ready ? "Ready" : "Not set up"}</Badge>
            </div>
            {problem && <p class="muted">{problem}</p>}
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Casting({ agents, voices }: { agents: Agent[]; voices: Voices }) {
  const editing = useSignal<Agent | null>(null);
  const engineOf = ({ voiceEngine }: Agent) =>
    enginesOf(voices, voiceEngine).find(([id]) => id === (voiceEngine ?? ""))?.[1];

  return (
    <>
      <Engines voices={voices} />
      <Card title="Agents" flush>
        <Table
          label="Agents’ voices"
          rows={agents}
          keyOf={({ id }) => id}
          empty={<p class="card-body muted">No agents yet.</p>}
          columns={[
            { title: "Agent", kind: "main", cell: ({ name }) => name },
            { title: "Engine", cell: engineOf },
            { title: "Voice", minor: true, cell: ({ voiceId }) => voiceId || "The default" },
            {
              title: "Actions",
              kind: "actions",
              cell: (agent) => (
                <Button
                  needs="admin"
                  kind="quiet"
                  icon="edit"
                  label={`Change the voice of ${agent.name}`}
                  onClick={() => (editing.value = agent)}
                />
              ),
            },
          ]}
        />
      </Card>
      {editing.value && (
        <VoiceDialog agent={editing.value} voices={voices} onClose={() => (editing.value = null)} />
      )}
    </>
  );
}
