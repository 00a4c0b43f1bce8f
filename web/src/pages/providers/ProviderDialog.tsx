import { useSignal } from "@preact/signals";
import { api, ApiError, path } from "../../core/api";
import { plural } from "../../core/format";
import { idFrom } from "../../core/ids";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { Check, Field, Form, type Values } from "../../ui/Form";
import { toast, toastOutcome } from "../../ui/toast";
import { KeyField, keyFrom } from "../../ui/KeyField";
import { modelsOf, type Provider, type Registry } from "../../core/registry";
import { withVault } from "../../core/vault";
import { Trace, useTrace } from "./Trace";

const protocols = Object.entries({
  openai: "OpenAI, or any compatible server",
  ollama: "Ollama",
  llamacpp: "llama.cpp",
  lmstudio: "LM Studio",
  vllm: "vLLM",
  anthropic: "Anthropic",
  azure: "Azure OpenAI",
  cerebras: "Cerebras",
  deepseek: "DeepSeek",
  fireworks: "Fireworks",
  google: "Google Gemini",
  groq: "Groq",
  inception: "Inception",
  mistral: "Mistral",
  openrouter: "OpenRouter",
  perplexity: "Perplexity",
  sambanova: "SambaNova",
  together: "Together",
  xai: "xAI",
});

/** For the kinds that have no address of their own. */
const examples: Record<string, string> = {
  openai: "http://localhost:8080/v1",
  ollama: "http://localhost:11434",
  llamacpp: "http://localhost:8080/v1",
  lmstudio: "http://localhost:1234/v1",
  vllm: "http://gpu-server:8000/v1",
  azure: "https://NAME.openai.azure.com",
};

const localities = Object.entries({
  "": "Judge from the address",
  local: "On our own machines",
  cloud: "In the cloud",
});

function keyHint(provider: Provider | undefined, moved: boolean): string {
  if (provider?.key_from_settings)
    return `It uses ${provider.key_setting} from the engine's settings${moved ? ", which may then be sent to the new address" : ""}. A key given here is used instead.`;
  if (provider?.has_api_key && moved)
    return "The stored key is dropped when the address changes. Enter it again to use it there.";
  return "It is sealed when saved, and never shown again. A local server may need none.";
}

interface Props {
  registry: Registry;
  /** None for a new one. */
  provider?: Provider;
  onDone: () => void;
}

export function ProviderDialog({ registry, provider, onDone }: Props) {
  const moved = useSignal(false);
  const kind = useSignal(provider?.protocol ?? "openai");
  const trace = useTrace();
  const isListed = !provider || protocols.some(([id]) => id === provider.protocol);

  function read(values: Values) {
    const [name, protocol] = [values.text("name"), values.text("protocol")];
    // A new provider must not take a vendor's id, which would bring it that vendor's settings key.
    const vendors = [...protocols.map(([id]) => ({ id })), { id: "gemini" }];
    const id = provider?.id ?? idFrom(name, [...registry.providers, ...vendors], "provider");
    const body = {
      ...provider,
      name,
      protocol,
      icon: values.text("icon") || null,
      base_url: values.text("base_url") || null,
      locality: values.text("locality") || null,
      concurrency: values.number("concurrency"),
      audio_model: values.text("audio_model") || null,
      api_key: keyFrom(values, "api_key"),
      custom_headers: values.checked("remove_headers") ? {} : null,
    };
    // Left empty, the engine would take it for OpenAI itself and send the key there.
    if (!body.base_url && protocol === "openai" && id !== "openai")
      throw new ApiError("Give its address, such as http://localhost:8080/v1.", 422, "base_url");
    return { id, body };
  }

  async function test(values: Values) {
    const { id, body } = read(values);
    await trace.run(id, {
      ...body,
      name: body.name || null,
      model_id: values.text("model_id") || null,
    });
  }

  async function save(values: Values) {
    if (!values.text("name")) throw new ApiError("Give it a name.", 422, "name");
    const { id, body } = read(values);
    const outcome = await withVault(() => api.put(path`/infra/providers/${id}`, body));
    toastOutcome(`Saved ${body.name}.`, outcome);
    onDone();
  }

  async function remove({ id, name }: Provider) {
    const text = `Its stored key and ${plural(modelsOf(registry, id).length, "model")} go with it. Agents that name it cannot work until they are given another.`;
    if (!(await confirm({ title: `Delete ${name}?`, text, action: "Delete provider" }))) return;
    await withVault(() => api.delete(path`/infra/providers/${id}`));
    toast(`Deleted ${name}.`);
    onDone();
  }

  return (
    <Dialog title={provider?.name ?? "Add a provider"} onClose={onDone}>
      <Form
        action="Save provider"
        onSubmit={save}
        also={{ action: "Test Trace", run: test }}
        buttons={
          provider && (
            <Button kind="danger" onClick={() => remove(provider)}>
              Delete
            </Button>
          )
        }
      >
        <div class="grid providers-pair">
          <Field name="name" label="Name" value={provider?.name} />
          <Field
            name="protocol"
            label="Kind"
            value={provider?.protocol}
            options={isListed ? protocols : [...protocols, [provider.protocol, provider.protocol]]}
            onInput={(chosen) => (kind.value = chosen)}
          />
        </div>
        <Field
          name="base_url"
          label="Address"
          value={provider?.base_url}
          placeholder={examples[kind.value] ?? "The vendor's own"}
          hint={
            kind.value in examples
              ? "Where the engine can reach it."
              : "Leave it empty to use the vendor's own."
          }
          onInput={(typed) => (moved.value = !!provider && typed.trim() !== provider.base_url)}
        />
        <KeyField
          name="api_key"
          label="API key"
          stored={!!provider?.has_api_key && !provider.key_from_settings}
          hint={keyHint(provider, moved.value)}
        />
        {provider?.has_custom_headers && (
          <Check name="remove_headers" label="Remove the stored custom headers" />
        )}
        <div class="grid providers-pair">
          {/* "Local" was said of the old address, and must not pass unasked to a new one. */}
          <Field
            key={moved.value}
            name="locality"
            label="Where it runs"
            value={moved.value ? "" : provider?.locality}
            options={localities}
            hint="Privacy mode allows only providers on your own machines."
          />
          <Field
            name="concurrency"
            label="Calls at a time"
            type="number"
            value={provider?.concurrency}
            placeholder="As usual for its kind"
            hint="Over all its models. The rest wait their turn. 0 is no limit."
          />
          <Field
            name="icon"
            label="Icon"
            value={provider?.icon}
            placeholder="An emoji, if you like"
          />
          <Field
            name="audio_model"
            label="Transcription model"
            value={provider?.audio_model}
            placeholder="Its usual one"
            hint="Used when speech is transcribed at this provider."
          />
        </div>
        <Field
          name="model_id"
          label="Model to test"
          suggestions={
            provider && [...new Set(modelsOf(registry, provider.id).map(({ name }) => name))]
          }
          placeholder="Its usual one"
          hint="Test Trace makes a small call with the values above, and saves none of them."
        />
        <Trace of={trace} />
      </Form>
    </Dialog>
  );
}
