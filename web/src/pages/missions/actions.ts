import { useMemo } from "preact/hooks";
import { api, ApiError, path } from "../../core/api";
import { Attempts } from "../../core/attempts";
import { CHANGED, type Started, type Task } from "../../core/engine";
import { emit } from "../../core/live";
import { confirm } from "../../ui/Dialog";
import { toastWarnings } from "../../ui/toast";

/** Gives a function that starts a mission and returns its id. It is safe to call again after a failure. */
export function useStart(): (agentId: string, task: Task) => Promise<string> {
  const attempts = useMemo(() => new Attempts(), []);

  return async (agentId, task) => {
    if (!task.message) throw new ApiError("Write what the agent should do.", 422, "message");
    const reply = await attempts.post<Started>(path`/agents/${agentId}/tasks`, task);
    attempts.settle();
    toastWarnings(reply);
    return reply.mission_id;
  };
}

export async function askToCancel(missionId: string): Promise<void> {
  const text = "All its runs stop, and its approvals are withdrawn. Files already written stay.";
  if (!(await confirm({ title: "Cancel this mission?", text, action: "Cancel mission" }))) return;
  await api.post(path`/missions/${missionId}/cancel`);
  emit({ type: CHANGED });
}
