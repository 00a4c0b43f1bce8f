import { useSignal } from "@preact/signals";
import { health } from "../../core/engine";
import { count, money, plural } from "../../core/format";
import { paged } from "../../core/paging";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Finder } from "../../ui/Finder";
import { Badge, Card, Empty, Notice, Pager } from "../../ui/parts";
import { ratesText } from "../../ui/RateFields";
import { Table, type Column } from "../../ui/Table";
import { providerName, type Model, type Registry } from "../../core/registry";

const PER_PAGE = 20;

function Price({ price }: Pick<Model, "price">) {
  if (!price) return <Badge tone="warn">Unknown price</Badge>;
  const { input_usd_per_mtok: input, output_usd_per_mtok: output } = price;
  return <>{input || output ? `${money(input)} / ${money(output)}` : "Free"}</>;
}

function toolCalling({ capabilities: { supports_tools } }: Model) {
  if (supports_tools == null) return <span class="muted">Not known</span>;
  return supports_tools ? "Native" : "Constrained";
}

const seesImages = ({ capabilities, modality }: Model) =>
  capabilities.supports_vision ?? modality === "vision";

export function ModelList({ registry }: { registry: Registry }) {
  const usual = health.data.value?.default_model;
  const nameOf = (id: string) => providerName(registry, id);
  const search = useSignal("");
  const wantedPage = useSignal(1);
  const terms = search.value.toLowerCase().split(/\s+/);
  // A sync must not bury the few models that somebody has set up.
  const found = registry.models
    .filter((model) => {
      const text = `${model.name} ${nameOf(model.provider_id)} ${seesImages(model) ? "vision" : ""}`;
      return terms.every((term) => text.toLowerCase().includes(term));
    })
    .sort((a, b) => Number(a.discovered) - Number(b.discovered));
  const page = paged(found, wantedPage.value, PER_PAGE);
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
          {model.successor && (
            <Badge tone="warn" title={`${model.successor} is used in its place`}>
              Retired
            </Badge>
          )}
          {seesImages(model) && <Badge>Vision</Badge>}
          {model.discovered && <Badge>Discovered</Badge>}
        </div>
      ),
    },
    {
      title: "Provider",
      minor: true,
      cell: (model) => <div class="clip providers-owner">{nameOf(model.provider_id)}</div>,
    },
    ...(registry.models.some(ratesText)
      ? [
          {
            title: "Limits",
            minor: true,
            cell: (model: Model) => <div class="providers-limits">{ratesText(model) || "–"}</div>,
          },
        ]
      : []),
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
          <>
            {registry.models.length > 0 && (
              <Finder
                class="providers-search"
                label="Find a model"
                text={search}
                page={wantedPage}
              />
            )}
            <Button icon="plus" href={href("providers", "model")}>
              Add model
            </Button>
          </>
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
        rows={page.data}
        keyOf={(model) => model.id}
        empty={
          registry.models.length > 0 ? (
            <Empty icon="search" title="No model matches" />
          ) : (
            <Empty title="No models are registered">
              Ollama's appear here by themselves. For others, use Sync models, or add one.
            </Empty>
          )
        }
      />
      <Pager of={page} onPage={(next) => (wantedPage.value = next)} />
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
