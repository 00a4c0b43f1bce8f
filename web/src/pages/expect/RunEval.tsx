import { useSignal } from "@preact/signals";
import { api, type Outcome } from "../../core/api";
import { agents } from "../../core/engine";
import { plural } from "../../core/format";
import { useRegistry } from "../../core/registry";
import { go } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { toastWarnings } from "../../ui/toast";
import { ApprovedTools } from "../schedules/ApprovedTools";
import { addressOf, suitePath, type Report, type Suite } from "./evals";

export function RunEval({ suite, onClose }: { suite: Suite; onClose: () => void }) {
  const provider = useSignal("");
  const registry = useRegistry().data.value;
  const known = (registry?.models ?? []).filter(
    ({ provider_id }) => !provider.value || provider_id === provider.value,
  );
  const choices = (first: string, all: { id: string; name: string }[] = []) => [
    ["", first] as const,
    ...all.map(({ id, name }) => [id, name] as const),
  ];

  async function run(values: Values) {
    const model = values.text("model_id");
    const homes = known.filter(({ name }) => name === model);
    const report = await api.post<Report & Outcome>(`${suitePath(suite.id)}/evals`, {
      provider: provider.value || (homes.length === 1 ? homes[0]!.provider_id : undefined),
      model_id: model || undefined,
      system_prompt: values.text("system_prompt") || undefined,
      agent_id: values.text("agent_id") || undefined,
      repeat: values.number("repeat"),
      width: values.number("width"),
      budget_usd: values.number("budget_usd"),
      standing_approvals: values.list("standing_approvals"),
    });
    toastWarnings(report);
    onClose();
    go(addressOf(suite.id, report.id));
  }

  return (
    <Dialog title={`Run ${suite.id}`} onClose={onClose}>
      <Form
        onSubmit={run}
        action={`Run ${plural(suite.cases.length, "case")}`}
        buttons={<Button onClick={onClose}>Cancel</Button>}
      >
        <p class="muted">
          Each attempt works in a copy of its inputs. Tools that reach outside are real.
        </p>
        <div class="grid suite-pair">
          <Field
            name="model_id"
            label="Model"
            placeholder="The agent's own"
            suggestions={[...new Set(known.map(({ name }) => name))]}
          />
          <Field
            name="provider"
            label="Provider"
            options={choices("The model's", registry?.providers)}
            onInput={(id) => (provider.value = id)}
          />
        </div>
        <Field
          name="system_prompt"
          label="System prompt"
          type="lines"
          placeholder="The agent's own"
        />
        <div class="grid suite-pair">
          <Field
            name="agent_id"
            label="Agent"
            options={choices("Each case's", agents.data.value)}
          />
          <Field
            name="budget_usd"
            label="Budget for each attempt ($)"
            type="number"
            placeholder="Each case's"
          />
          <Field name="repeat" label="Attempts at each case" type="number" value={1} />
          <Field name="width" label="At once" type="number" value={4} />
        </div>
        <ApprovedTools granted={[]} whose="this eval" />
      </Form>
    </Dialog>
  );
}
