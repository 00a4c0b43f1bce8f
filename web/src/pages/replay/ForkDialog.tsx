import { useSignal } from "@preact/signals";
import { useMemo, useRef } from "preact/hooks";
import { api, path, query } from "../../core/api";
import { Attempts } from "../../core/attempts";
import { CHANGED, type Started } from "../../core/engine";
import { money, plural } from "../../core/format";
import { emit } from "../../core/live";
import { providerChoices, useRegistry } from "../../core/registry";
import { useResource } from "../../core/resource";
import { go, href } from "../../core/tabs";
import type { Mission } from "../../core/types";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Notice } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { runName } from "../missions/tree";

export interface Point {
  run_id?: number;
  turn?: number;
}

interface Preview {
  run_id: number;
  turn: number;
  first_turn: number;
  last_turn: number;
  inherited_turns: number;
  inherited_cost_usd: number;
  runs_going_on: number;
  provider: string | null;
  model_id: string | null;
  system_prompt: string | null;
  withdrawn_tools: string[];
  later_files: string[];
}

const MOST_NAMED = 5;

function Outlook({ preview }: { preview: Preview }) {
  const { inherited_turns, inherited_cost_usd, later_files, withdrawn_tools } = preview;
  const more = later_files.length - MOST_NAMED;
  return (
    <>
      <p role="status">
        {inherited_turns
          ? `It inherits ${plural(inherited_turns, "turn")}, which cost ${money(inherited_cost_usd)}. None of that is paid for or done again.`
          : "It inherits no turns, and starts from the task."}
      </p>
      {later_files.length > 0 && (
        <Notice tone="warn">
          The workspace is not rewound. After this point the mission changed{" "}
          {later_files.slice(0, MOST_NAMED).join(", ")}
          {more > 0 && ` and ${more} more`}.
        </Notice>
      )}
      {withdrawn_tools.length > 0 && (
        <Notice tone="warn">The agent no longer has {withdrawn_tools.join(", ")}.</Notice>
      )}
    </>
  );
}

function Changes({ preview }: { preview: Preview }) {
  const registry = useRegistry().data.value;
  const chosen = useSignal("");
  const provider = chosen.value || preview.provider;
  const models = registry?.models.filter((model) => !provider || model.provider_id === provider);
  const moves = provider !== preview.provider;

  return (
    <>
      <div class="grid mission-pair">
        <Field
          name="provider"
          label="Provider"
          options={[["", "As before"], ...(registry ? providerChoices(registry) : [])]}
          onInput={(id) => (chosen.value = id)}
        />
        <Field
          name="model_id"
          label="Model"
          suggestions={[...new Set(models?.map(({ name }) => name))]}
          placeholder={moves ? "The provider's usual one" : (preview.model_id ?? "The default")}
        />
      </div>
      {preview.system_prompt !== null && (
        <Field
          name="system_prompt"
          label="Agent's prompt"
          type="lines"
          rows={3}
          value={preview.system_prompt}
          hint="For this fork alone. The agent is not edited."
        />
      )}
    </>
  );
}

interface Props {
  mission: Mission;
  at: Point;
  onClose: () => void;
}

export function ForkDialog({ mission, at, onClose }: Props) {
  const route = path`/missions/${mission.id}/fork`;
  const runs = mission.runs?.filter(({ conducts, started_at }) => !conducts && started_at) ?? [];
  const point = useSignal<Point>({ run_id: at.run_id ?? runs[0]?.id, turn: at.turn });
  const { run_id, turn } = point.value;
  const latest = useResource(
    () => api.get<Preview>(route + query({ run_id, turn })),
    [route, run_id, turn],
  );

  // The fields stay, with what was typed, while another turn's preview is fetched.
  const known = useRef<Preview>();
  known.current = latest.data.value ?? known.current;
  const preview = known.current?.run_id === run_id ? known.current : undefined;
  const attempts = useMemo(() => new Attempts(), []);

  async function fork(values: Values) {
    const prompt = values.text("system_prompt");
    const edited = preview?.system_prompt != null && prompt !== preview.system_prompt;
    const body = {
      run_id,
      turn,
      instruction: values.text("instruction"),
      provider: values.text("provider"),
      model_id: values.text("model_id"),
      system_prompt: edited ? prompt : undefined,
      max_turns: values.number("max_turns"),
      budget_usd: values.number("budget_usd"),
      budget_tokens: values.number("budget_tokens"),
      budget_secs: values.number("budget_secs"),
    };
    const reply = await attempts.post<Started>(route, body);
    for (const warning of reply.warnings ?? [])
      if (!warning.startsWith("The workspace")) toast(warning, "warn");
    emit({ type: CHANGED });
    onClose();
    go(href("missions", reply.mission_id));
  }

  const turns = Array.from(
    { length: preview ? preview.last_turn - preview.first_turn + 1 : 0 },
    (_, index) => `${preview!.first_turn + index}`,
  );
  const cap = (name: "budget_usd" | "budget_tokens" | "budget_secs", label: string) => (
    <Field name={name} label={label} type="number" value={mission[name]} placeholder="No cap" />
  );

  return (
    <Dialog title="Fork this mission" onClose={onClose}>
      <Form action="Start fork" onSubmit={fork} buttons={<Button onClick={onClose}>Cancel</Button>}>
        <div class="grid mission-pair">
          <Field
            name="run_id"
            label="Run"
            value={run_id}
            options={runs.map((run) => [`${run.id}`, runName(run)])}
            onInput={(id) => (point.value = { run_id: +id })}
          />
          <Field
            key={run_id}
            name="turn"
            label="Take again from"
            value={turn ?? preview?.turn}
            options={turns.map((number) => [number, `Turn ${number}`])}
            onInput={(number) => (point.value = { run_id, turn: +number })}
          />
        </div>
        {latest.error.value ? (
          <Notice tone="warn">{latest.error.value.message}</Notice>
        ) : (
          preview && <Outlook preview={preview} />
        )}
        <Field
          name="instruction"
          label="Instruction"
          type="lines"
          rows={2}
          placeholder="What you tell the agent just before that turn"
        />
        {preview && <Changes key={run_id} preview={preview} />}
        <details>
          <summary>Limits</summary>
          <div class="grid mission-pair">
            {cap("budget_usd", "Budget ($)")}
            {cap("budget_tokens", "Tokens")}
            {cap("budget_secs", "Seconds")}
            <Field
              name="max_turns"
              label="Replies in the run"
              type="number"
              placeholder="As before"
            />
          </div>
        </details>
      </Form>
    </Dialog>
  );
}
