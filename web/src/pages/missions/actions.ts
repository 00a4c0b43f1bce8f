import { useRef } from "preact/hooks";
import { api, ApiError, path, type Outcome } from "../../core/api";
import { CHANGED, type Task } from "../../core/engine";
import { emit } from "../../core/live";
import { confirm } from "../../ui/Dialog";
import { toast } from "../../ui/toast";

type FullTask = Task & {
  budget_tokens?: number;
  budget_secs?: number;
  safe_mode?: boolean;
  expect?: object;
};

/** crypto.randomUUID is missing where the dashboard is reached by plain HTTP. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Gives a function that starts a mission and returns its id. The same task sent again after a
 * failure keeps its Idempotency-Key, so a lost reply never makes two missions. */
export function useStart(): (agentId: string, task: FullTask) => Promise<string> {
  const tried = useRef({ request: "", key: "" });

  return async (agentId, task) => {
    if (!task.message) throw new ApiError("Write what the agent should do.", 422, "message");
    const request = JSON.stringify([agentId, task]);
    if (request !== tried.current.request) tried.current = { request, key: newKey() };

    const reply = await api.post<Outcome & { mission_id: string }>(
      path`/agents/${agentId}/tasks`,
      task,
      { "Idempotency-Key": tried.current.key },
    );
    tried.current.request = "";
    reply.warnings?.forEach((warning) => toast(warning, "warn"));
    return reply.mission_id;
  };
}

export async function askToCancel(missionId: string): Promise<void> {
  const text = "All its runs stop, and its approvals are withdrawn. Files already written stay.";
  if (!(await confirm({ title: "Cancel this mission?", text, action: "Cancel mission" }))) return;
  await api.post(path`/missions/${missionId}/cancel`);
  emit({ type: CHANGED });
}
