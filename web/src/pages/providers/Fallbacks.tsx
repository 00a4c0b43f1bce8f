/** The models that any agent tries, in order, once its own slots have failed. */
import { useSignal } from "@preact/signals";
import { api, ApiError, type Outcome } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { modelsOf, providerChoices, providerName, type Registry } from "../../core/registry";
import { useResource } from "../../core/resource";
import { withVault } from "../../core/vault";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form } from "../../ui/Form";
import { Await, Card, Notice } from "../../ui/parts";
import { toast } from "../../ui/toast";

interface Fallback {
  provider: string;
  model_id: string;
}

const ROUTE = "/infra/fallbacks";
const ABOUT = "Any agent tries these, in order, once its own slots have failed.";

let lastKey = 0;
const keyed = (fallback: Fallback) => ({ ...fallback, key: ++lastKey });

interface EditorProps {
  registry: Registry;
  stored: Fallback[];
  onDone: () => void;
}

function Editor({ registry, stored, onDone }: EditorProps) {
  const choices = providerChoices(registry);
  const blank = () => keyed({ provider: choices[0]?.[0] ?? "", model_id: "" });
  const rows = useSignal(stored.length > 0 ? stored.map(keyed) : [blank()]);
  const change = (at: number, changes: Partial<Fallback>) =>
    (rows.value = rows.value.map((row, its) => (its === at ? { ...row, ...changes } : row)));

  function raise(at: number) {
    const moved = [...rows.value];
    moved.splice(at - 1, 2, moved[at]!, moved[at - 1]!);
    rows.value = moved;
  }

  async function save() {
    const fallbacks = rows.value.map((row) => ({
      provider: row.provider,
      model_id: row.model_id.trim(),
    }));
    const unnamed = fallbacks.findIndex(({ model_id }) => !model_id);
    if (unnamed >= 0)
      throw new ApiError("Name a model, or remove it.", 422, `fallbacks/${unnamed}/model_id`);
    await withVault(() => api.put(ROUTE, { fallbacks }));
    toast("Saved the fallback models.");
    onDone();
  }

  return (
    <Dialog title="Fallback models" onClose={onDone}>
      <Form
        action="Save fallbacks"
        onSubmit={save}
        buttons={
          <Button icon="plus" onClick={() => (rows.value = [...rows.value, blank()])}>
            Add another
          </Button>
        }
      >
        <p class="muted">{ABOUT}</p>
        {rows.value.map(({ key, provider, model_id }, at) => (
          <div key={key} class="providers-fallback" role="group" aria-label={`Fallback ${at + 1}`}>
            <Field
              name={`fallbacks/${at}/provider`}
              label="Provider"
              value={provider}
              options={
                choices.some(([id]) => id === provider)
                  ? choices
                  : [...choices, [provider, provider]]
              }
              onInput={(provider) => change(at, { provider })}
            />
            <Field
              name={`fallbacks/${at}/model_id`}
              label="Model"
              value={model_id}
              suggestions={[...new Set(modelsOf(registry, provider).map(({ name }) => name))]}
              onInput={(model_id) => change(at, { model_id })}
            />
            <div>
              <Button
                kind="quiet"
                icon="send"
                label="Move up"
                disabled={at === 0}
                onClick={() => raise(at)}
              />
              <Button
                kind="quiet"
                icon="trash"
                label="Remove"
                onClick={() => (rows.value = rows.value.filter((row) => row.key !== key))}
              />
            </div>
          </div>
        ))}
      </Form>
    </Dialog>
  );
}

export function Fallbacks({ registry }: { registry: Registry }) {
  const list = useResource(() => api.get<Outcome & { fallbacks: Fallback[] }>(ROUTE), [], {
    on: [CHANGED],
  });
  const editing = useSignal(false);
  const stored = list.data.value?.fallbacks;

  function done() {
    editing.value = false;
    void list.refresh();
  }

  return (
    <Card
      title="Fallback models"
      actions={
        stored && (
          <Button icon={stored.length ? "edit" : "plus"} onClick={() => (editing.value = true)}>
            {stored.length ? "Edit fallbacks" : "Add a fallback"}
          </Button>
        )
      }
    >
      <Await from={list}>
        {({ fallbacks, warnings }) => (
          <>
            <p class="muted">
              {fallbacks.length > 0
                ? ABOUT
                : "There are none, so a run fails once its agent's own slots have failed."}
            </p>
            {fallbacks.length > 0 && (
              <ol class="providers-fallbacks" aria-label="Fallback models">
                {fallbacks.map(({ provider, model_id }, at) => (
                  <li key={at}>
                    <strong>{model_id}</strong>{" "}
                    <span class="muted">at {providerName(registry, provider)}</span>
                  </li>
                ))}
              </ol>
            )}
            {[...new Set(warnings)].map((warning) => (
              <Notice key={warning} tone="warn">
                {warning}
              </Notice>
            ))}
          </>
        )}
      </Await>
      {editing.value && stored && <Editor registry={registry} stored={stored} onDone={done} />}
    </Card>
  );
}
