import { health } from "../../core/engine";
import { count, money, plural } from "../../core/format";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Badge, Card, Empty, Notice } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";
import type { Model, Registry } from "../../core/registry";

function Price({ price }: Pick<Model, "price">) {
  if (!price) return <Badge tone="warn">Unknown price</Badge>;
  const { input_usd_per_mtok: input, output_usd_per_mtok: output } = price;
  return <>{input || output ? `${money(input)} / ${money(output)}` : "Free"}</>;
}

function toolCalling({ capabilities: { supports_tools } }: Model) {
  if (supports_tools == null) return <span class="muted">Not known</span>;
  return supports_tools ? "Native" : "Constrained";
}

export function ModelList({ registry }: { registry: Registry }) {
  const usual = health.data.value?.default_model;
  const nameOf = (id: string) => registry.providers.find((one) => one.id === id)?.name ?? id;
  const unpriced = registry.models.filter((model) => !model.price).length;
  const columns: Column<Model>[] = [
    {
      title: "Model",
      kind: "main",
      cell: (model) => (
        <div class="providers-model">
          <a class="clip" href={href("providers", "model", model.id)}>
            {model.name}
          </a>
          {model.provider_id === usual?.provider && model.name === usual.model && (
            <Badge tone="good">Default</Badge>
          )}
          {model.discovered && <Badge>Discovered</Badge>}
        </div>
      ),
    },
    {
      title: "Provider",
      minor: true,
      cell: (model) => <div class="clip providers-owner">{nameOf(model.provider_id)}</div>,
    },
    { title: "Tool calling", minor: true, cell: toolCalling },
    {
      title: "Context",
      kind: "number",
      minor: true,
      cell: ({ capabilities: { context_window } }) =>
        context_window ? count(context_window) : "–",
    },
    { title: "In / out, 1M tokens", kind: "number", cell: ({ price }) => <Price price={price} /> },
    {
      title: "Actions",
      kind: "actions",
      cell: ({ id, name }) => (
        <Button
          kind="quiet"
          icon="edit"
          label={`Edit ${name}`}
          href={href("providers", "model", id)}
        />
      ),
    },
  ];

  return (
    <Card
      flush
      title="Models"
      actions={
        registry.providers.length > 0 && (
          <Button icon="plus" href={href("providers", "model")}>
            Add model
          </Button>
        )
      }
    >
      {unpriced > 0 && (
        <Notice tone="warn">
          No price is known for {plural(unpriced, "model")}. An agent or mission with a dollar
          budget cannot use a model until it has one.
        </Notice>
      )}
      <Table
        label="Models"
        columns={columns}
        rows={registry.models}
        keyOf={(model) => model.id}
        empty={
          <Empty title="No models are registered">
            Ollama's appear here by themselves. Add others to offer them to agents and to set their
            prices.
          </Empty>
        }
      />
      {usual && (
        <p class="providers-default muted">
          Agents that name no model use <strong>{usual.model}</strong> at {nameOf(usual.provider)}.
          To choose another, put <code>DEFAULT_PROVIDER</code> and <code>DEFAULT_MODEL</code> in the
          engine's settings.
        </p>
      )}
    </Card>
  );
}
