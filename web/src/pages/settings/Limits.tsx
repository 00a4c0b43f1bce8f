import { useSignal } from "@preact/signals";
import { api, ApiError } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { useResource } from "../../core/resource";
import { engineUrl } from "../../core/settings";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, Card } from "../../ui/parts";
import { toast } from "../../ui/toast";

const ROUTE = "/oversight/settings";

const fields = [
  ["max_agents", "Most agents", "Registered, and temporary ones in a mission."],
  ["max_clusters", "Most clusters", "Each has a workspace of its own."],
  ["max_swarm_depth", "Delegation depth", "Delegations in one chain. 0 allows none."],
  ["max_task_length", "Longest task", "In bytes."],
  ["default_budget_usd", "Default budget", "In dollars, for a new agent."],
] as const;

type Limits = Record<(typeof fields)[number][0], number>;

export function Limits() {
  const limits = useResource(() => api.get<Limits>(ROUTE), [engineUrl.value], { on: [CHANGED] });
  // A new form after each save, which again follows changes made elsewhere.
  const saves = useSignal(0);

  async function save(values: Values) {
    const changed: Partial<Limits> = {};
    for (const [name] of fields) {
      const value = values.number(name);
      if (value === null) throw new ApiError("Give a number.", 422, name);
      if (value !== limits.data.value?.[name]) changed[name] = value;
    }
    await api.put(ROUTE, changed);
    await limits.refresh();
    saves.value++;
    toast("Saved the limits.");
  }

  return (
    <Card title="Limits">
      <Await from={limits}>
        {(data) => (
          <Form needs="admin" key={saves.value} action="Save limits" onSubmit={save}>
            <p class="muted">
              They apply at once, to running missions too. Each holds until the same limit is
              changed in the engine's settings.
            </p>
            <div class="grid">
              {fields.map(([name, label, hint]) => (
                <Field key={name} type="number" value={data[name]} {...{ name, label, hint }} />
              ))}
            </div>
          </Form>
        )}
      </Await>
    </Card>
  );
}
