import { useSignal } from "@preact/signals";
import { health } from "../../core/engine";
import type { Agent, Slot } from "../../core/types";
import { Field } from "../../ui/Form";
import { Badge, Notice } from "../../ui/parts";
import { KeyField } from "../../ui/KeyField";
import { providerChoices, useRegistry, type Registry } from "../../core/registry";
import { slotModel, slotsOf } from "../../core/slots";
import { RateFields } from "../../ui/RateFields";
import { SLOTS } from "./slots";

const modalities = Object.entries({
  "": "Not stated",
  llm: "Text",
  vision: "Vision: takes the images",
  reasoning: "Reasoning",
  voice: "Voice: takes no tasks",
  audio: "Audio: takes no tasks",
});

interface Props {
  field: string;
  slot: Slot | null | undefined;
  registry: Registry | undefined;
}

function OneSlot({ field, slot, registry }: Props) {
  const chosen = useSignal<string | null>(null);
  const provider = chosen.value ?? slot?.provider ?? "";
  const choices: [string, string][] = [
    ["", "Engine default"],
    ...(registry ? providerChoices(registry) : []),
  ];
  const models = registry?.models.filter((model) => !provider || model.provider_id === provider);
  const usual = health.data.value?.default_model?.model;
  const at = (name: Exclude<keyof Slot, "has_api_key" | "workflows">) => ({
    name: `${field}/${name}`,
    value: slot?.[name],
  });

  // One that is not listed, or not yet, must still survive a save.
  for (const id of [slot?.provider, provider])
    if (id && !choices.some(([known]) => known === id)) choices.push([id, id]);

  return (
    <div class="stack">
      <div class="grid org-pair">
        <Field
          {...at("provider")}
          label="Provider"
          options={choices}
          onInput={(id) => (chosen.value = id)}
        />
        <Field
          {...at("model_id")}
          label="Model"
          suggestions={[...new Set(models?.map((model) => model.name))]}
          placeholder={
            provider ? "The provider's usual one" : `Default${usual ? `: ${usual}` : ""}`
          }
        />
      </div>
      <Field
        {...at("system_prompt")}
        label="Prompt"
        type="lines"
        placeholder="Left empty, the description is used"
      />
      <div class="grid org-trio">
        <Field {...at("temperature")} label="Temperature" type="number" placeholder="0 to 2" />
        <Field
          {...at("max_tokens")}
          label="Tokens in a reply"
          type="number"
          placeholder="Default"
        />
        <Field {...at("max_turns")} label="Replies in a run" type="number" placeholder="Default" />
      </div>
      <div class="grid org-trio">
        <Field {...at("modality")} label="Modality" options={modalities} />
        <Field
          {...at("reasoning_depth")}
          label="Reasoning depth"
          type="number"
          placeholder="1 to 3"
        />
        <Field {...at("base_url")} label="Own address" placeholder="The provider's" />
      </div>
      <KeyField
        name={`${field}/api_key`}
        label="Own API key"
        stored={!!slot?.has_api_key}
        hint="Used instead of the provider's. It is dropped if the provider or address changes."
      />
      <RateFields rates={slot} prefix={`${field}/`} />
    </div>
  );
}

export function SlotFields({ agent }: { agent: Agent }) {
  const registry = useRegistry();

  return (
    <fieldset>
      <legend>Models</legend>
      <p class="field-hint">
        If a slot's model fails, the next slot takes over, and then the engine's fallbacks. Slot 2
        is also the debugger: after a tool fails, it takes the turns until that tool works.
      </p>
      {registry.error.value && (
        <Notice tone="warn">Providers cannot be listed. {registry.error.value.message}</Notice>
      )}
      <Field
        name="active_slot"
        label="Active slot"
        value={String(agent.active_slot)}
        options={SLOTS.map(({ label }, index) => [String(index + 1), label])}
        hint="Its next run starts with this one, or with slot 1 if this one is empty or for speech."
      />
      {SLOTS.map(({ field, label }, index) => {
        const slot = slotsOf(agent)[index];
        const active = agent.active_slot === index + 1;
        return (
          <details key={field} class="org-slot" aria-label={label} open={active}>
            <summary>
              <strong>{label}</strong> {slot ? slotModel(slot) : "Not used"}{" "}
              {active && <Badge tone="good">Active</Badge>}
            </summary>
            <OneSlot field={field} slot={slot} registry={registry.data.value} />
          </details>
        );
      })}
    </fieldset>
  );
}
