/** An agent's three model slots. After them, from 4, come the engine's fallbacks. */
import type { Agent, Slot } from "./types";

const OWN_SLOTS = 3;

export const slotsOf = (agent: Agent) => [
  agent.modelConfig,
  agent.planningSlot,
  agent.executionSlot,
];

export const slotName = (number: number): string =>
  number <= OWN_SLOTS ? `Slot ${number}` : `Fallback ${number - OWN_SLOTS}`;

export const slotModel = (slot: Slot): string =>
  [slot.provider, slot.model_id].filter(Boolean).join(" · ") || "Engine default";

/** Those that can take a task: the first, and any other that is filled and not for speech. */
export const workingSlots = (agent: Agent): { number: number; slot: Slot }[] =>
  slotsOf(agent).flatMap((slot, at) =>
    slot && (at === 0 || !["voice", "audio"].includes(slot.modality ?? ""))
      ? [{ number: at + 1, slot }]
      : [],
  );

/** The one that a task starts with, unless it names another. */
export const firstSlot = (agent: Agent): number =>
  workingSlots(agent).some(({ number }) => number === agent.active_slot) ? agent.active_slot : 1;

/** [number, label] for a list to choose from. */
export const slotChoices = (agent: Agent): [string, string][] =>
  workingSlots(agent).map(({ number, slot }) => [
    String(number),
    `${slotName(number)}${number === firstSlot(agent) ? " (active)" : ""}: ${slot.model_id ?? slotModel(slot)}`,
  ]);
