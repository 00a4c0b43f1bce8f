/** Dialogs for work on another node. */
import { useMemo } from "preact/hooks";
import { api, path } from "../../core/api";
import { Attempts } from "../../core/attempts";
import { type Started } from "../../core/engine";
import { count, money } from "../../core/format";
import { useResource } from "../../core/resource";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, Notice, StatusLight } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { STORE } from "../store/store";
import { nodeRoute, type MeshNode } from "./mesh";

interface Props {
  node: MeshNode;
  onClose: () => void;
}

export function SendTask({ node, onClose, onSent }: Props & { onSent: (id: string) => void }) {
  const agents = node.report?.agents?.filter((agent) => agent.takes_tasks) ?? [];
  const attempts = useMemo(() => new Attempts(), []);

  async function send(values: Values) {
    const task = {
      agent_id: values.text("agent_id"),
      message: values.text("message"),
      budget_usd: values.number("budget_usd"),
    };
    const route = `${nodeRoute(node.id)}/tasks`;
    onSent((await attempts.post<Started>(route, task)).mission_id);
  }
  return (
    <Dialog title={`Send a task to ${node.name}`} onClose={onClose}>
      {agents.length === 0 ? (
        <Notice tone="warn">
          The cluster that {node.name} keeps for your tasks has no agents.
        </Notice>
      ) : (
        <Form action="Send" onSubmit={send} buttons={<Button onClick={onClose}>Cancel</Button>}>
          <Field
            name="agent_id"
            label="Agent"
            options={agents.map(({ id, name }) => [id, name ?? id])}
          />
          <Field name="message" label="Task" type="lines" />
          <Field
            name="budget_usd"
            label="Budget, in dollars"
            type="number"
            hint={`Optional. ${node.name} pays, and its budgets and approvals apply.`}
          />
        </Form>
      )}
    </Dialog>
  );
}

export function PullModel({ node, onClose }: Props) {
  async function pull(values: Values) {
    await api.post(`${STORE}/pull`, { node_id: node.id, tag: values.text("tag") });
    toast(`${node.name} is pulling ${values.text("tag")}.`);
    onClose();
  }
  return (
    <Dialog title={`Pull a model on ${node.name}`} onClose={onClose}>
      <Form action="Pull" onSubmit={pull} buttons={<Button onClick={onClose}>Cancel</Button>}>
        <Field name="tag" label="Tag" placeholder="qwen3:4b" hint="Any that its Ollama takes." />
      </Form>
    </Dialog>
  );
}

interface Outcome {
  status: string;
  message?: string | null;
  result?: string | null;
  error?: string | null;
  cost_usd?: number | null;
  tokens?: number;
  finished_at?: string | null;
}

/** Each reading is a request to the other node, so it is made only when the status has changed. */
export function MissionThere({ node, id, onClose }: Props & { id: string }) {
  const route = nodeRoute(node.id) + path`/missions/${id}`;
  const status = node.report?.missions?.find((one) => one.id === id)?.status;
  const mission = useResource(() => api.get<Outcome>(route), [route, status]);
  return (
    <Dialog title={`Mission on ${node.name}`} onClose={onClose}>
      <Await from={mission}>
        {(it) => (
          <div class="stack">
            <div class="row">
              <StatusLight status={it.status} />
              <span class="muted grow">
                {money(it.cost_usd ?? 0)}, {count(it.tokens ?? 0)} tokens
              </span>
              {!it.finished_at && (
                <Button
                  needs="operator"
                  icon="stop"
                  onClick={() => api.post(`${route}/cancel`).finally(mission.refresh)}
                >
                  Cancel mission
                </Button>
              )}
            </div>
            <p class="node-text muted">{it.message}</p>
            {it.status === "waiting" && (
              <Notice>It may be waiting for approval on {node.name}.</Notice>
            )}
            {it.error && <Notice tone="bad">{it.error}</Notice>}
            {it.result && <p class="node-text">{it.result}</p>}
          </div>
        )}
      </Await>
    </Dialog>
  );
}
