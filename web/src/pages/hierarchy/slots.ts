/** An agent's three model slots, between the API and the form. */
import { slotsOf } from "../../core/slots";
import type { Agent, Slot } from "../../core/types";
import type { Values } from "../../ui/Form";
import { keyFrom } from "../../ui/KeyField";
import { ratesFrom } from "../../ui/RateFields";

export const SLOTS = [
  { field: "model_config", label: "Slot 1: Default" },
  { field: "model_config2", label: "Slot 2: Planning" },
  { field: "model_config3", label: "Slot 3: Execution" },
] as const;

/** A slot is replaced whole, so this keeps the stored members that the form does not show. */
function slotFrom(values: Values, field: string, stored: Slot | null | undefined): Slot {
  const text = (name: string) => values.text(`${field}/${name}`) || null;
  const number = (name: string) => values.number(`${field}/${name}`);
  const edits = {
    provider: text("provider"),
    model_id: text("model_id"),
    base_url: text("base_url"),
    system_prompt: text("system_prompt") && values.raw(`${field}/system_prompt`),
    temperature: number("temperature"),
    max_tokens: number("max_tokens"),
    max_turns: number("max_turns"),
    reasoning_depth: number("reasoning_depth"),
    modality: text("modality"),
    ...ratesFrom(values, `${field}/`),
    api_key: keyFrom(values, `${field}/api_key`),
  };
  return { ...stored, ...edits, has_api_key: stored?.has_api_key && edits.api_key !== "" };
}

const isBlank = (slot: Slot) =>
  Object.values(slot).every((value) => value == null || value === false || value === "");

/** The slots as a request's fields. The second and third are emptied if nothing is left in them. */
export function slotFields(values: Values, agent: Agent): Record<string, Slot | null> {
  return Object.fromEntries(
    SLOTS.map(({ field }, index) => {
      const slot = slotFrom(values, field, slotsOf(agent)[index]);
      return [field, index > 0 && isBlank(slot) ? null : slot];
    }),
  );
}
