import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { idFrom } from "../../core/ids";
import type { Agent } from "../../core/types";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { conclude } from "./actions";
import { fieldsOf, useRoles } from "./blueprints";
import { IdentityFields } from "./fields";

interface Props {
  agents: Agent[];
  /** The id of the role to start from, or "". */
  from: string;
  onCreated: (id: string) => void;
  onClose: () => void;
}

export function NewAgent({ agents, from, onCreated, onClose }: Props) {
  const roles = useRoles();
  const chosen = useSignal(from);
  const saved = roles.data.value ?? [];
  const role = saved.find(({ id }) => id === chosen.value);
  const given = role && fieldsOf(role);

  async function create(values: Values) {
    const name = values.text("name");
    // "graph" names a route.
    const id = idFrom(name, [...agents, { id: "graph" }], "agent");
    const fields = {
      ...given,
      id,
      name,
      role: values.text("role"),
      department: values.text("department"),
      description: values.text("description"),
      reports_to: values.text("reports_to") || null,
    };
    await conclude(api.post("/agents", fields), `Created ${name}.`);
    onCreated(id);
  }

  return (
    <Dialog title="New agent" onClose={onClose}>
      <Form action="Create agent" onSubmit={create}>
        <IdentityFields agents={agents} agent={given ?? {}} />
        <Field
          name="from"
          label="Start from"
          value={role?.id}
          options={[["", "A blank agent"], ...saved.map(({ id, name }) => [id, name] as const)]}
          onInput={(id) => (chosen.value = id)}
          hint={
            roles.error.value?.message ??
            "A saved role fills in the rest. You can set its models, skills and budget next."
          }
        />
      </Form>
    </Dialog>
  );
}
