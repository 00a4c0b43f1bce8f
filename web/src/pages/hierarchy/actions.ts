import { api, path, type Outcome } from "../../core/api";
import { agentName, agents, setPaused } from "../../core/engine";
import type { Agent } from "../../core/types";
import { confirm } from "../../ui/Dialog";
import { toastOutcome } from "../../ui/toast";
import { withVault } from "../../core/vault";

/** Waits for a change, shows the agents as they then are, and says so. */
export async function conclude(change: Promise<Outcome>, text: string): Promise<void> {
  const outcome = await change;
  await agents.refresh();
  toastOutcome(text, outcome);
}

export const update = (id: string, fields: object, text: string) =>
  conclude(
    withVault(() => api.put(path`/agents/${id}`, fields)),
    text,
  );

export const move = ({ id, name }: Agent, manager: string | null) =>
  update(
    id,
    { reports_to: manager },
    `${name} now reports to ${manager === null ? "you" : agentName(manager)}.`,
  );

export const activate = ({ id, name }: Agent, slot: number) =>
  update(id, { active_slot: slot }, `${name} now starts with slot ${slot}.`);

export const clearFailures = ({ id, name }: Agent) =>
  conclude(api.post(path`/agents/${id}/reset`), `Cleared the failures of ${name}.`);

export async function togglePause({ id, name, status }: Agent): Promise<void> {
  const pausing = status !== "suspended";
  const question = {
    title: `Pause ${name}?`,
    text: "Its work in progress is cancelled, and does not carry on when it is resumed.",
    action: "Pause agent",
  };
  if (pausing && status !== "idle" && !(await confirm(question))) return;
  await conclude(setPaused(id, pausing), `${pausing ? "Paused" : "Resumed"} ${name}.`);
}

export async function remove({ id, name }: Agent, onGone: () => void): Promise<void> {
  const manages = agents.data.value?.some((other) => other.reports_to === id);
  const text = `Its settings are erased and its work in progress is cancelled. Past missions stay.${manages ? " Those who report to it will report to you." : ""}`;
  if (!(await confirm({ title: `Delete ${name}?`, text, action: "Delete agent" }))) return;
  const deletion = withVault(() => api.delete(path`/agents/${id}`));
  await deletion;
  onGone();
  await conclude(deletion, `Deleted ${name}.`);
}
