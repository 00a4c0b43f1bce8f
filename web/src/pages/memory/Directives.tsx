/** IDENTITY.md and LONG_TERM_MEMORY.md, at #/memory/directives. */
import { useSignal } from "@preact/signals";
import { api, path, type Outcome } from "../../core/api";
import { CHANGED, LESSONS_CHANGED } from "../../core/engine";
import { useResource, type Resource } from "../../core/resource";
import type { Directive } from "../../core/types";
import { Button } from "../../ui/Button";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, Card, Notice } from "../../ui/parts";
import { toastOutcome } from "../../ui/toast";

const HINTS: Record<string, string> = {
  "IDENTITY.md": "Who you are, and the rules that every agent follows. It is in every prompt.",
  "LONG_TERM_MEMORY.md":
    "What every agent should know. A line with a mark is a lesson: keep the mark to reword it, or delete the line to remove it.",
};

function Editor({ stored, all }: { stored: Directive; all: Resource<Directive[]> }) {
  // The revision that the typed text began from. A lesson may be filed while a person types.
  const base = useSignal<string | null>(null);
  const resets = useSignal(0);
  const { name, text, revision } = stored;

  function reset() {
    base.value = null;
    resets.value++;
  }

  async function save(values: Values) {
    const body = { text: values.raw("text"), revision: base.value ?? revision };
    try {
      toastOutcome(`Saved ${name}.`, await api.put<Outcome>(path`/directives/${name}`, body));
    } finally {
      await all.refresh();
    }
    reset();
  }

  return (
    <Card>
      <Form
        key={resets.value}
        needs="admin"
        action={`Save ${name}`}
        onSubmit={save}
        buttons={base.value && <Button onClick={reset}>Discard my changes</Button>}
      >
        <Field
          name="text"
          label={name}
          type="lines"
          rows={12}
          value={text}
          hint={HINTS[name]}
          onInput={() => (base.value ??= revision)}
        />
        {base.value && base.value !== revision && (
          <Notice tone="warn">
            The file has changed since you began. Copy what you wrote, and discard your changes to
            see the new text.
          </Notice>
        )}
      </Form>
    </Card>
  );
}

export function Directives() {
  const all = useResource(() => api.get<Directive[]>("/directives"), [], {
    on: [CHANGED, LESSONS_CHANGED],
  });
  return (
    <Await from={all}>
      {(found) => (
        <>
          {found.map((one) => (
            <Editor key={one.name} stored={one} all={all} />
          ))}
        </>
      )}
    </Await>
  );
}
