/** Step 1: a provider's key, a server's address, or Ollama. */
import { useSignal } from "@preact/signals";
import { api, ApiError } from "../../../core/api";
import { CHANGED, health } from "../../../core/engine";
import { useResource } from "../../../core/resource";
import { Button } from "../../../ui/Button";
import { Field, Form, type Values } from "../../../ui/Form";
import { Await, Notice } from "../../../ui/parts";
import { disconnect, guide, OWN_SERVER, type Provider } from "./guide";

interface Props {
  providers: Provider[];
  onConnect: (provider: Provider, values: Values) => Promise<void>;
}

function Prices() {
  return (
    <div class="first-pair">
      <Field
        name="input_usd_per_mtok"
        type="number"
        label="Input price"
        hint="Dollars for a million tokens"
      />
      <Field
        name="output_usd_per_mtok"
        type="number"
        label="Output price"
        hint="Dollars for a million tokens"
      />
    </div>
  );
}

function WithKey({ providers, onConnect }: Props) {
  // The engine's order changes as they are connected; this list's should not.
  const vendors = useSignal(providers.filter((one) => one.key_setting && one.base_url)).value;

  async function submit(values: Values) {
    const provider = providers.find(({ id }) => id === values.text("provider"));
    if (!provider)
      throw new ApiError("Choose a provider, or add one under Providers.", 422, "provider");
    if (!values.text("api_key"))
      throw new ApiError(`Paste your key for ${provider.name}.`, 422, "api_key");
    await onConnect(provider, values);
  }

  return (
    <Form action="Connect" onSubmit={submit}>
      <div class="first-pair">
        <Field
          name="provider"
          label="Provider"
          options={vendors.map(({ id, name }) => [id, name])}
        />
        <Field
          name="api_key"
          type="password"
          label="API key"
          hint="The engine stores it encrypted."
        />
      </div>
      <details>
        <summary>Choose the model</summary>
        <div class="stack">
          <Field
            name="name"
            label="Model"
            hint="Leave it empty for the provider's usual one. Well-known models need no price."
          />
          <Prices />
        </div>
      </details>
    </Form>
  );
}

function WithServer({ providers, onConnect }: Props) {
  const before = providers.find(({ id }) => id === OWN_SERVER);
  const used = health.data.value?.default_model;

  async function submit(values: Values) {
    const base_url = values.text("base_url").replace(/\/chat\/completions\/?$/, "");
    if (!/^https?:\/\/\S+$/i.test(base_url))
      throw new ApiError("Write an address such as http://localhost:1234/v1.", 422, "base_url");
    if (!values.text("name"))
      throw new ApiError("Write the model's name, as the server knows it.", 422, "name");
    await onConnect({ id: OWN_SERVER, name: "My server", protocol: "openai", base_url }, values);
  }

  return (
    <Form action="Connect" onSubmit={submit}>
      <div class="first-pair">
        <Field
          name="base_url"
          label="Address"
          value={before?.base_url}
          placeholder="http://localhost:1234/v1"
          hint="LM Studio, vLLM, llama.cpp or any other that speaks OpenAI's protocol"
        />
        <Field
          name="name"
          label="Model"
          hint="As the server names it"
          value={used?.provider === OWN_SERVER ? used.model : ""}
        />
      </div>
      <details>
        <summary>Key and price, if it has them</summary>
        <div class="stack">
          <Field name="api_key" type="password" label="API key" />
          <Prices />
        </div>
      </details>
    </Form>
  );
}

function WithOllama({ providers }: Props) {
  const ollama = providers.find(({ protocol }) => protocol === "ollama");
  const earlier = providers.find(({ id }) => id === guide.value.provider);

  if (!ollama)
    return (
      <Notice tone="warn">
        Ollama has been removed from this engine. Add it again under Providers.
      </Notice>
    );
  return (
    <div class="stack">
      <p>
        Free, and nothing leaves the machine. Install Ollama from ollama.com on the machine that
        runs the engine, start it, and fetch a model (this one is 2.5 GB):
      </p>
      <pre>ollama pull qwen3:4b-instruct</pre>
      <p>Or stop the engine, and let it set up both, with a model that suits the machine:</p>
      <pre>make run LOCAL_MODEL=1</pre>
      {earlier && (
        <div class="row">
          <Button onClick={() => disconnect().then(health.refresh)}>
            Disconnect {earlier.name}
          </Button>
          <span class="muted">Agents may go on using it until you do.</span>
        </div>
      )}
      <p class="first-looking tone-busy">
        <span class="light" />
        Looking for Ollama at {ollama.base_url}. This step ticks itself when a model is there.
      </p>
    </div>
  );
}

const WAYS = [
  { label: "Provider key", Way: WithKey },
  { label: "Server address", Way: WithServer },
  { label: "Ollama", Way: WithOllama },
];

export function ConnectModel({ onConnect }: Pick<Props, "onConnect">) {
  const chosen = useSignal(guide.value.provider === OWN_SERVER ? 1 : 0);
  const providers = useResource(() => api.get<Provider[]>("/infra/providers"), [], {
    on: [CHANGED],
  });
  const { Way } = WAYS[chosen.value]!;

  return (
    <>
      <div class="first-ways" role="group" aria-label="How to connect">
        {WAYS.map(({ label }, index) => (
          <Button
            key={label}
            kind="quiet"
            pressed={index === chosen.value}
            onClick={() => (chosen.value = index)}
          >
            {label}
          </Button>
        ))}
      </div>
      <Await from={providers}>{(all) => <Way providers={all} onConnect={onConnect} />}</Await>
    </>
  );
}
