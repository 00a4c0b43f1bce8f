/** Whom to talk to and how, beside the talk itself. */
import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { clusters } from "../../core/engine";
import { href } from "../../core/tabs";
import type { Agent, Cluster } from "../../core/types";
import { Button } from "../../ui/Button";
import { Card, Empty, Notice } from "../../ui/parts";
import { Console } from "./Console";
import { BROWSER, LIVE, useVoices, type SpeechEngine, type Voices } from "./speech";
import { choices, choose } from "./talk";
import { SILENT } from "./turns";

interface Target {
  key: string;
  agent: Agent;
  cluster?: Cluster;
}

function targetsOf(agents: Agent[]): Target[] {
  const teams = (clusters.data.value ?? []).flatMap((cluster) => {
    const agent = agents.find(({ id }) => id === cluster.lead);
    return agent ? [{ key: `cluster/${cluster.id}`, agent, cluster }] : [];
  });
  return [...agents.map((agent) => ({ key: `agent/${agent.id}`, agent })), ...teams];
}

interface PickProps {
  label: string;
  value: string;
  hint?: ComponentChildren;
  onPick: (value: string) => void;
  children: ComponentChildren;
}

function Pick({ label, value, hint, onPick, children }: PickProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} value={value} onChange={({ currentTarget }) => onPick(currentTarget.value)}>
        {children}
      </select>
      {hint && <p class="field-hint">{hint}</p>}
    </div>
  );
}

function Switch({ of, label, hint }: { of: "review" | "bargeIn"; label: string; hint: string }) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={choices.value[of]}
        onChange={({ currentTarget }) => choose({ [of]: currentTarget.checked })}
      />
      <span>
        {label}
        <small>{hint}</small>
      </span>
    </label>
  );
}

const optionsOf = (engines: SpeechEngine[]) =>
  engines.map(({ id, name, local, ready }) => (
    <option key={id} value={id}>
      {name} ({!ready ? "not set up" : local ? "local" : "cloud"})
    </option>
  ));

function TurnsChoices({ voices }: { voices: Voices }) {
  const { hearWith, speakWith } = choices.value;
  const usual = voices.transcribe.engines.find(({ id }) => id === voices.transcribe.default);
  return (
    <>
      <Pick label="Hear with" value={hearWith} onPick={(id) => choose({ hearWith: id })}>
        <option value="">The default{usual && `: ${usual.name}`}</option>
        {optionsOf(voices.transcribe.engines)}
      </Pick>
      <Pick
        label="Speak with"
        value={speakWith}
        hint={voices.speak.engines.find(({ id }) => id === speakWith)?.problem}
        onPick={(id) => choose({ speakWith: id })}
      >
        <option value="">The agent’s own voice</option>
        {optionsOf(voices.speak.engines)}
        <option value={BROWSER}>This browser</option>
        <option value={SILENT}>Nothing: only show it</option>
      </Pick>
      <Switch of="review" label="Check before starting" hint="Correct what was heard, then send." />
      <Switch of="bargeIn" label="Interrupt by speaking" hint="Best with headphones." />
    </>
  );
}

function LiveChoices() {
  return (
    <>
      <label class="field">
        Live model
        <input
          value={choices.value.liveModel}
          placeholder="The default"
          onChange={({ currentTarget }) => choose({ liveModel: currentTarget.value.trim() })}
        />
      </label>
      <Switch
        of="review"
        label="Check before starting"
        hint="Confirm each mission that it asks for."
      />
    </>
  );
}

/** `usual` stands in until the engines are known for the chosen party. */
export function Speaking({ agents, usual }: { agents: Agent[]; usual: Voices }) {
  /** Unless one is picked, the agent's voice decides. */
  const way = useSignal<string | null>(null);
  const fresh = useSignal(0);
  const targets = targetsOf(agents);
  const target = targets.find(({ key }) => key === choices.value.target) ?? targets[0];
  const party = target && { agent_id: target.agent.id, cluster_id: target.cluster?.id };
  const voices = useVoices(party).data.value ?? usual;
  if (!target || !party)
    return (
      <Empty icon="tree" title="No agents yet">
        <Button href={href("hierarchy")}>Go to Hierarchy</Button>
      </Empty>
    );

  const { agent, cluster } = target;
  const live = (way.value ?? agent.voiceEngine) === LIVE;
  const ear = voices.transcribe.engines.find(
    ({ id }) => id === (choices.value.hearWith || voices.transcribe.default),
  );
  const listed = (ofClusters: boolean) =>
    targets
      .filter((one) => Boolean(one.cluster) === ofClusters)
      .map((one) => (
        <option key={one.key} value={one.key}>
          {(one.cluster ?? one.agent).name}
        </option>
      ));

  return (
    <>
      {!live && !ear?.ready && (
        <Notice tone="warn">
          {ear?.problem ?? (
            <>
              Nothing is set up to hear you. On the engine’s machine, run{" "}
              <code>{voices.install}</code>. Outside privacy mode, a key for Groq or OpenAI will
              also do.
            </>
          )}
        </Notice>
      )}
      <div class="voice">
        <Card>
          <div class="form">
            <Pick
              label="Talk to"
              value={target.key}
              hint={cluster && `Its lead, ${agent.name}, answers.`}
              onPick={(key) => {
                way.value = null;
                choose({ target: key });
              }}
            >
              <optgroup label="Agents">{listed(false)}</optgroup>
              <optgroup label="Clusters">{listed(true)}</optgroup>
            </Pick>
            <Pick
              label="How"
              value={live ? LIVE : "turns"}
              hint={live && "Your speech, and the results of its missions, go to Google."}
              onPick={(picked) => (way.value = picked)}
            >
              <option value="turns">In turns</option>
              <option value={LIVE}>Gemini Live</option>
            </Pick>
            {live ? <LiveChoices /> : <TurnsChoices voices={voices} />}
            <Button icon="plus" onClick={() => fresh.value++}>
              New conversation
            </Button>
          </div>
        </Card>
        <Console
          key={`${target.key}/${agent.id}/${live}/${fresh.value}`}
          party={party}
          name={agent.name}
          live={live}
          voices={voices}
          canHear={ear?.ready ?? false}
        />
      </div>
    </>
  );
}
