/** The database's size, the latest backup, and how long missions are kept. */
import { useSignal } from "@preact/signals";
import { api, ApiError } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { bytes, count, plural } from "../../core/format";
import { useResource } from "../../core/resource";
import { engineUrl } from "../../core/settings";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, Card, Stat, Time } from "../../ui/parts";
import { toast } from "../../ui/toast";

const ROUTE = "/engine/storage";

interface State {
  retention_days: number;
  database_bytes: number;
  free_bytes: number;
  erased_missions: number;
  unscrubbed_missions: number;
  latest_backup: { created_at: string; bytes: number; flawed: number } | null;
}

function Figures(state: State) {
  const backup = state.latest_backup;
  const flaws = backup?.flawed ? `, with ${plural(backup.flawed, "file")} missing or torn` : "";
  return (
    <div class="grid">
      <Stat
        label="Database"
        value={bytes(state.database_bytes)}
        note={`${bytes(state.free_bytes)} of it free`}
      />
      <Stat
        label="Latest backup"
        value={backup ? <Time at={backup.created_at} /> : "None"}
        note={backup && `${bytes(backup.bytes)} of data${flaws}`}
      />
      <Stat
        label="Erased missions"
        value={count(state.erased_missions)}
        note={state.unscrubbed_missions > 0 && `${count(state.unscrubbed_missions)} to be scrubbed`}
      />
    </div>
  );
}

export function Storage() {
  const storage = useResource(() => api.get<State>(ROUTE), [engineUrl.value], { on: [CHANGED] });
  const saves = useSignal(0);

  async function save(values: Values) {
    const days = values.number("retention_days");
    if (days === null) throw new ApiError("Give a number.", 422, "retention_days");
    const shorter = days > 0 && days < (storage.data.value?.retention_days || Infinity);
    const question = {
      title: "Erase old missions?",
      text: `Missions that ended over ${plural(days, "day")} ago are erased now, for good.`,
      action: "Erase them",
    };
    if (shorter && !(await confirm(question))) return;
    await api.put(ROUTE, { retention_days: days });
    await storage.refresh();
    saves.value++;
    toast("Saved the retention period.");
  }

  async function compact() {
    const text =
      "This frees the space of erased missions, and clears their last stray pieces. The engine pauses meanwhile.";
    if (!(await confirm({ title: "Compact the database?", text, action: "Compact" }))) return;
    await api.post(`${ROUTE}/compact`);
    await storage.refresh();
    toast("Compacted the database.");
  }

  return (
    <Card title="Backups and retention" actions={<Button onClick={compact}>Compact</Button>}>
      <Await from={storage}>
        {(state) => (
          <Form key={saves.value} action="Save retention" onSubmit={save}>
            <Figures {...state} />
            <p class="muted">
              A <a href={href("docs", "backup")}>backup</a> holds the engine's keys, so it is made
              on the engine's machine, with <code>tadpole backup</code>.
            </p>
            <Field
              type="number"
              name="retention_days"
              label="Days to keep missions"
              value={state.retention_days}
              hint="After that their words are erased. Their cost, files, notes and lessons stay. 0 keeps them for ever."
            />
          </Form>
        )}
      </Await>
    </Card>
  );
}
