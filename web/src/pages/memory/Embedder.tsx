import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { count, money, plural } from "../../core/format";
import {
  modelsOf,
  providerChoices,
  providerName,
  useRegistry,
  type Registry,
} from "../../core/registry";
import { useResource } from "../../core/resource";
import type { Rates } from "../../core/types";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, Badge, Card, Notice, Stat, type Tone } from "../../ui/parts";
import { RateFields, ratesFrom } from "../../ui/RateFields";
import "./memory.css";

interface Embedder extends Rates {
  provider: string;
  model: string;
  /** Null while its provider cannot be used. */
  local: boolean | null;
  dimensions: number;
  usd_per_mtok: number | null;
  own_price: boolean;
}

interface Status {
  state: keyof typeof STATES;
  note: string | null;
  embedder: Embedder | null;
  passages: number;
  embedded: number;
  pending: number;
  kept_private: number;
  skipped: number;
  skipped_why: string | null;
  budget_usd: number | null;
  used_usd: number;
}

const STATES = {
  off: ["Keywords only", "plain"],
  indexing: ["Indexing", "busy"],
  ready: ["Ready", "good"],
  held_back: ["Held back", "warn"],
  failing: ["Failing", "bad"],
} satisfies Record<string, [string, Tone]>;

const USUAL_MODELS: Record<string, string[]> = {
  ollama: ["nomic-embed-text", "all-minilm"],
  openai: ["text-embedding-3-small", "text-embedding-3-large"],
  google: ["gemini-embedding-001"],
};

const ROUTE = "/memory/embedder";

interface Props {
  status: Status;
  registry: Registry;
  onChange: () => Promise<void>;
}

function Progress({ status, registry, onChange }: Props) {
  const { embedder, state, note, budget_usd: budget } = status;
  const [label, tone] = STATES[state];

  async function reindex() {
    const text = `${plural(status.passages, "passage")} will be sent to the embedder again. Until then they are found by keyword.`;
    if (!(await confirm({ title: "Index memory again?", text, action: "Index again" }))) return;
    await api.post("/memory/reindex");
    await onChange();
  }

  return (
    <Card
      title="Status"
      actions={
        <>
          <Badge tone={tone}>{label}</Badge>
          {embedder && (
            <Button needs="admin" onClick={reindex}>
              Index again
            </Button>
          )}
        </>
      }
    >
      <div class="stack">
        {embedder ? (
          <p>
            <strong class="memory-source">{embedder.model}</strong> at{" "}
            {providerName(registry, embedder.provider)}
            {embedder.dimensions > 0 && `, with ${embedder.dimensions} dimensions`}.{" "}
            {embedder.local === true && "It runs on your network."}
            {embedder.local === false && "It runs in the cloud, and is sent no private text."}
          </p>
        ) : (
          <p>With no embedder, a search finds only the passages that share its words.</p>
        )}
        {embedder && note && <Notice tone={tone}>{note}</Notice>}
        <div class="memory-stats">
          <Stat label="Passages" value={count(status.passages)} />
          {embedder && (
            <>
              <Stat label="Embedded" value={count(status.embedded)} />
              <Stat label="Waiting" value={count(status.pending)} />
              <Stat label="Kept private" value={count(status.kept_private)} />
              <Stat
                label="Monthly budget used"
                value={money(status.used_usd)}
                note={budget === null ? "with no cap" : `of ${money(budget)}`}
              />
            </>
          )}
        </div>
        {status.skipped > 0 && (
          <Notice tone="warn">
            The embedder refused {plural(status.skipped, "passage")}, which only keywords will find.{" "}
            {status.skipped_why}
          </Notice>
        )}
      </div>
    </Card>
  );
}

function Choice({ status: { embedder, budget_usd }, registry, onChange }: Props) {
  const protocolOf = (id: string) => registry.providers.find((one) => one.id === id)?.protocol;
  const choices = providerChoices(registry).filter(([id]) => protocolOf(id) !== "anthropic");
  const provider = useSignal(embedder?.provider ?? choices[0]?.[0] ?? "");
  const listed = modelsOf(registry, provider.value)
    .map(({ name }) => name)
    .filter((name) => /embed|minilm|bge/i.test(name));
  const suggestions = [
    ...new Set([...listed, ...(USUAL_MODELS[protocolOf(provider.value) ?? ""] ?? [])]),
  ];

  async function choose(values: Values) {
    await api.put(ROUTE, {
      provider: values.text("provider"),
      model: values.text("model"),
      usd_per_mtok: values.number("usd_per_mtok") ?? undefined,
      budget_usd: values.number("budget_usd"),
      ...ratesFrom(values),
    });
    await onChange();
  }

  async function switchOff() {
    await api.delete(ROUTE);
    await onChange();
  }

  return (
    <Card title="Embedder">
      <Form
        needs="admin"
        action="Save"
        onSubmit={choose}
        buttons={embedder && <Button onClick={switchOff}>Use keywords only</Button>}
      >
        <div class="memory-fields">
          <Field
            name="provider"
            label="Provider"
            value={provider.value}
            options={choices}
            onInput={(id) => (provider.value = id)}
          />
          <Field
            name="model"
            label="Embedding model"
            value={embedder?.model}
            suggestions={suggestions}
            hint="With a new one, memory is indexed again in the background."
          />
          <Field
            name="usd_per_mtok"
            label="Dollars for a million tokens"
            type="number"
            value={embedder?.own_price ? embedder.usd_per_mtok : null}
            hint="Only for a cloud model that is not in the price list."
          />
          <Field
            name="budget_usd"
            label="Monthly budget, in dollars"
            type="number"
            value={budget_usd}
            hint="For global memory and your searches. Agents and clusters pay for their own."
          />
        </div>
        <RateFields
          rates={embedder}
          hint="At a limit, indexing waits and searches use keywords alone."
        />
      </Form>
    </Card>
  );
}

/** The model that lets memory be searched by meaning, and how far it has come. */
export function EmbedderSection() {
  const memory = useResource(() => api.get<Status>("/memory"), [], { on: [CHANGED], every: 2000 });
  const providers = useRegistry();
  return (
    <Await from={memory}>
      {(status) => (
        <Await from={providers}>
          {(registry) => (
            <>
              <Progress status={status} registry={registry} onChange={memory.refresh} />
              <Choice status={status} registry={registry} onChange={memory.refresh} />
            </>
          )}
        </Await>
      )}
    </Await>
  );
}
