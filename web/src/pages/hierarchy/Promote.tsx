import { api } from "../../core/api";
import { plural } from "../../core/format";
import { idFrom } from "../../core/ids";
import { slotsOf } from "../../core/slots";
import type { Agent, Slot } from "../../core/types";
import { confirm, Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Await } from "../../ui/parts";
import { toastOutcome } from "../../ui/toast";
import { useRegistry, type Model } from "../../core/registry";
import { BLUEPRINTS, type Role } from "./blueprints";

/** A role names no provider, so it can hold only a model that the engine will find again. */
function modelFor({ provider, model_id }: Slot, models: Model[]): string | undefined {
  if (!provider) return model_id ?? undefined;
  const namesakes = models.filter((model) => model.name === model_id);
  const own = namesakes.find((model) => model.provider_id === provider);
  return namesakes.length > 1 ? own?.id : own?.name;
}

export function Promote({ agent, onClose }: { agent: Agent; onClose: () => void }) {
  const slot = slotsOf(agent)[agent.active_slot - 1] ?? agent.modelConfig;
  const registry = useRegistry();

  async function save(values: Values, model_id: string | undefined) {
    const name = values.text("name");
    const roles = await api.get<Role[]>(BLUEPRINTS);
    const twin = roles.find((role) => role.name === name);
    const question = {
      title: `Replace the role ${name}?`,
      text: "A role of this name is already saved. Agents made from it do not change.",
      action: "Replace role",
    };
    if (twin && !(await confirm(question))) return;

    const outcome = await api.post(BLUEPRINTS, {
      id: twin?.id ?? idFrom(name, roles, "role"),
      name,
      department: values.text("department"),
      description: values.text("description"),
      skills: JSON.stringify(agent.skills),
      mcp_tools: JSON.stringify(agent.mcpTools),
      workflows: JSON.stringify(agent.workflows),
      requires_oversight: agent.requiresOversight,
      model_id,
    });
    toastOutcome(`Saved the role ${name}.`, outcome);
    onClose();
  }

  const form = (model: string | undefined) => (
    <Form action="Save role" onSubmit={(values) => save(values, model)}>
      <div class="grid org-pair">
        <Field name="name" label="Role name" value={agent.role} />
        <Field name="department" label="Department" value={agent.department} />
      </div>
      <Field
        name="description"
        label="Instructions"
        type="lines"
        value={slot.system_prompt ?? agent.description}
      />
      <p class="muted">
        The role also takes what is saved for {agent.name}:{" "}
        {plural(agent.skills.length + agent.mcpTools.length, "tool")},{" "}
        {agent.workflows.length > 0 && `${plural(agent.workflows.length, "procedure")}, `}
        {agent.requiresOversight ? "oversight" : "no oversight"}, and{" "}
        {model ? `the model ${model}` : "no fixed model"}. It takes no keys or budgets.
        {slot.model_id &&
          !model &&
          ` To fix it to ${slot.model_id}, first add that model under Providers.`}
      </p>
    </Form>
  );

  return (
    <Dialog title="Promote to Role" onClose={onClose}>
      <Await from={registry}>{({ models }) => form(modelFor(slot, models))}</Await>
    </Dialog>
  );
}
