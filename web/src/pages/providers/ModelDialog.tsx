import { api, ApiError, path } from "../../core/api";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Notice } from "../../ui/parts";
import { RateFields, ratesFrom } from "../../ui/RateFields";
import { toast } from "../../ui/toast";
import {
  modelsOf,
  providerChoices,
  type Model,
  type Prices,
  type Registry,
} from "../../core/registry";
import { withVault } from "../../core/vault";
import { Trace, useTrace } from "./Trace";

const toolChoices = Object.entries({
  "": "Let the engine find out",
  true: "It calls tools natively",
  false: "No: use constrained output",
});

const visionChoices = Object.entries({
  "": "Let the engine find out",
  true: "It sees images",
  false: "No: leave images out",
});

const reasoningChoices = Object.entries({
  "": "If its modality is Reasoning",
  true: "Send a slot's reasoning depth",
  false: "No: never send it",
});

const modalities = Object.entries({
  llm: "Text",
  vision: "Vision",
  reasoning: "Reasoning",
  voice: "Voice: never the default model",
  audio: "Audio: never the default model",
});

function freeId({ models }: Registry, providerId: string, name: string): string {
  let id = `${providerId}:${name}`;
  while (models.some((other) => other.id === id && !other.discovered)) id += "+";
  return id;
}

interface Props {
  registry: Registry;
  /** None for a new one. */
  model?: Model;
  onDone: () => void;
}

export function ModelDialog({ registry, model, onDone }: Props) {
  // Only these are sent back, so that a save does not pin what the engine knows by itself.
  const said = model?.given_capabilities ?? {};
  const trace = useTrace();

  async function test(values: Values) {
    const model_id = values.text("name");
    if (!model_id) throw new ApiError("Name the model to test.", 422, "name");
    await trace.run(values.text("provider_id"), { model_id });
  }

  async function save(values: Values) {
    const [name, provider_id] = [values.text("name"), values.text("provider_id")];
    const answer = (name: string) => (values.text(name) ? values.text(name) === "true" : null);
    const input = values.number("input_usd_per_mtok");
    const output = values.number("output_usd_per_mtok");
    const cached = values.number("cached_usd_per_mtok");
    const written = values.number("cache_write_usd_per_mtok");
    const isTwin = (other: Model) =>
      other.name === name && other.id !== model?.id && !other.discovered;

    if (name !== model?.name || provider_id !== model.provider_id)
      if (modelsOf(registry, provider_id).some(isTwin))
        throw new ApiError("This provider already has that model.", 409, "name");
    if (input === null && output === null && (cached ?? written) !== null)
      throw new ApiError(
        "A cache price needs the input and output prices too.",
        422,
        "input_usd_per_mtok",
      );
    if ((input === null) !== (output === null)) {
      const missing = input === null ? "input_usd_per_mtok" : "output_usd_per_mtok";
      throw new ApiError("Give both prices, or neither.", 422, missing);
    }
    const body = {
      ...model,
      name,
      provider_id,
      provider: provider_id === model?.provider_id ? model.provider : null,
      modality: values.text("modality"),
      input_usd_per_mtok: input,
      output_usd_per_mtok: output,
      cached_usd_per_mtok: cached,
      cache_write_usd_per_mtok: written,
      ...ratesFrom(values),
      capabilities: {
        ...said,
        supports_tools: answer("capabilities/supports_tools"),
        supports_vision: answer("capabilities/supports_vision"),
        supports_reasoning: answer("capabilities/supports_reasoning"),
        context_window: values.number("capabilities/context_window"),
        max_output_tokens: values.number("capabilities/max_output_tokens"),
      },
    };
    const id = model?.id ?? freeId(registry, provider_id, name);
    await withVault(() => api.put(path`/infra/models/${id}`, body));
    toast(`Saved ${name}.`);
    onDone();
  }

  async function remove({ id, name, discovered }: Model) {
    const text = discovered
      ? "It comes back for as long as its provider lists it."
      : "Its prices and settings are forgotten. Agents that name it go on asking the provider for it.";
    if (!(await confirm({ title: `Delete ${name}?`, text, action: "Delete model" }))) return;
    await withVault(() => api.delete(path`/infra/models/${id}`));
    toast(`Deleted ${name}.`);
    onDone();
  }

  const price = (name: keyof Prices, label: string) => (
    <Field
      name={name}
      label={label}
      type="number"
      value={model?.[name]}
      placeholder={model?.[name] == null ? model?.price?.[name].toString() : undefined}
    />
  );
  const size = (name: "context_window" | "max_output_tokens", label: string) => (
    <Field
      name={`capabilities/${name}`}
      label={label}
      type="number"
      value={said[name]}
      placeholder={said[name] == null ? model?.capabilities[name]?.toString() : undefined}
    />
  );

  return (
    <Dialog title={model?.name ?? "Add a model"} onClose={onDone}>
      <Form
        action="Save model"
        onSubmit={save}
        also={{ action: "Test Trace", run: test }}
        buttons={
          model && (
            <Button kind="danger" onClick={() => remove(model)}>
              Delete
            </Button>
          )
        }
      >
        {model?.successor && (
          <Notice tone="warn">
            Its provider has retired it. Agents that name it get {model.successor}, at that model's
            price.
          </Notice>
        )}
        {model?.discovered && (
          <Notice>
            The engine found this model. Saving registers it, which puts it ahead of the provider's
            discovered models when the default is chosen.
          </Notice>
        )}
        <div class="grid providers-pair">
          <Field name="name" label="Name" value={model?.name} hint="As the provider spells it." />
          <Field
            name="provider_id"
            label="Provider"
            value={model?.provider_id}
            options={providerChoices(registry)}
          />
          {price("input_usd_per_mtok", "Input price")}
          {price("output_usd_per_mtok", "Output price")}
          {price("cached_usd_per_mtok", "Cache read price")}
          {price("cache_write_usd_per_mtok", "Cache write price")}
        </div>
        <p class="field-hint">
          Dollars for a million tokens. Left empty, the engine's price list applies, and a model on
          your own machines is free.
        </p>
        <div class="grid providers-pair">
          <Field
            name="capabilities/supports_tools"
            label="Tool calling"
            value={String(said.supports_tools ?? "")}
            options={toolChoices}
          />
          <Field
            name="capabilities/supports_vision"
            label="Vision"
            value={String(said.supports_vision ?? "")}
            options={visionChoices}
          />
          {size("context_window", "Context, in tokens")}
          {size("max_output_tokens", "Longest reply, in tokens")}
          <Field name="modality" label="Modality" value={model?.modality} options={modalities} />
          <Field
            name="capabilities/supports_reasoning"
            label="Thinking"
            value={String(said.supports_reasoning ?? "")}
            options={reasoningChoices}
          />
        </div>
        <RateFields rates={model} />
        <Trace of={trace} />
      </Form>
    </Dialog>
  );
}
