import { useSignal } from "@preact/signals";
import { api, query } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { useResource } from "../../core/resource";
import { may } from "../../core/rights";
import { go, href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, Card, Empty } from "../../ui/parts";
import { isForeign, Passage, type Entry } from "./Passage";
import { notesRoute, scopeChoices, scopeFrom, type Scope } from "./scopes";

const PER_PAGE = 25;

/** One scope's notes, and a form to add to them. */
export function Notes({ of }: { of: Scope }) {
  const route = notesRoute(of);
  const needs = of.owner ? "operator" : "operator everywhere";
  const added = useSignal(0);
  /** For each page after the first, the id of the note before it. */
  const turned = useSignal<string[]>([]);
  const before = turned.value.at(-1);
  const notes = useResource(
    () => api.get<{ entries: Entry[]; more: boolean }>(route + query({ limit: PER_PAGE, before })),
    [route, before],
    { on: [CHANGED, "mission:finished", "mesh:changed"] },
  );
  const mesh = useResource(
    async () =>
      may("operator everywhere") ? api.get<{ enabled: boolean; isolated: boolean }>("/mesh") : null,
    [],
    { on: [CHANGED] },
  ).data.value;
  const mayShare = (entry: Entry) =>
    mesh && !isForeign(entry) && (entry.shared || (mesh.enabled && !mesh.isolated));

  function toggleShared({ id, shared }: Entry) {
    const to = `/mesh/knowledge/${id}`;
    return (shared ? api.delete(to) : api.put(to, {})).then(notes.refresh);
  }

  async function add(values: Values) {
    await api.post(route, { text: values.text("text") });
    added.value++;
    turned.value = [];
    await notes.refresh();
  }

  async function remove(entry: Entry) {
    const { id, shared } = entry;
    const everywhere = shared && !isForeign(entry) ? " Other nodes will delete it too." : "";
    const text = `No agent will find it again.${everywhere}`;
    if (!(await confirm({ title: "Delete this note?", text, action: "Delete note" }))) return;
    await api.delete(`${route}/${id}`);
    await notes.refresh();
  }

  return (
    <>
      {may(needs) && (
        <Form key={added.value} action="Add note" onSubmit={add}>
          <Field name="text" label="New note" type="lines" rows={3} />
        </Form>
      )}
      <Await from={notes}>
        {({ entries, more }) => (
          <>
            {entries.length === 0 && (
              <Empty icon="memory" title={before ? "No older notes" : "No notes yet"} />
            )}
            <ul class="memory-list" aria-label="Notes">
              {entries.map((entry) => (
                <Passage
                  key={entry.id}
                  entry={entry}
                  actions={
                    <>
                      {mayShare(entry) && (
                        <Button kind="quiet" onClick={() => toggleShared(entry)}>
                          {entry.shared ? "Stop sharing" : "Share"}
                        </Button>
                      )}
                      <Button
                        needs={needs}
                        kind="quiet"
                        icon="trash"
                        label="Delete"
                        onClick={() => remove(entry)}
                      />
                    </>
                  }
                />
              ))}
            </ul>
            {(more || before) && (
              <div class="pager">
                <Button
                  disabled={!before}
                  onClick={() => (turned.value = turned.value.slice(0, -1))}
                >
                  Newer
                </Button>
                <Button
                  disabled={!more}
                  onClick={() => (turned.value = [...turned.value, entries.at(-1)!.id])}
                >
                  Older
                </Button>
              </div>
            )}
          </>
        )}
      </Await>
    </>
  );
}

const READERS: Record<string, string> = {
  global: "Every agent can find these.",
  cluster: "Any agent can find these while it works in this cluster.",
  agent: "Only this agent and its helpers can find these.",
};

export function AllNotes({ place }: PageProps) {
  const choice = place.parts.slice(1).join("/") || "global";
  const scope = scopeFrom(choice);
  return (
    <Card>
      <Field
        name="scope"
        label="Memory"
        key={place.parts.length > 1}
        value={choice}
        options={scopeChoices()}
        hint={READERS[scope.scope]}
        onInput={(chosen) => go(href("memory", "notes", ...chosen.split("/")), { replace: true })}
      />
      <Notes key={choice} of={scope} />
    </Card>
  );
}
