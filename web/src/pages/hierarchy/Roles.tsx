import { useSignal } from "@preact/signals";
import { api, path, query } from "../../core/api";
import { agentName } from "../../core/engine";
import { plural } from "../../core/format";
import { href } from "../../core/tabs";
import type { Agent } from "../../core/types";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, Badge, Card, Empty } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { update } from "./actions";
import { BLUEPRINTS, fieldsOf, skillsOf, useRoles, type Role } from "./blueprints";

function Apply({ role, agents, onClose }: { role: Role; agents: Agent[]; onClose: () => void }) {
  async function apply(values: Values) {
    const id = values.text("agent");
    await update(id, fieldsOf(role), `${agentName(id)} now has the role ${role.name}.`);
    onClose();
  }
  return (
    <Dialog title={`Apply ${role.name}`} onClose={onClose}>
      <Form action="Apply role" onSubmit={apply}>
        <Field
          name="agent"
          label="Agent"
          options={agents.map((agent) => [agent.id, `${agent.name} (${agent.role})`])}
        />
        <p class="muted">
          This replaces its role, department, description, skills and oversight, and the prompt
          {role.modelId && " and model"} of slot 1, which becomes active. Its name, manager and
          budget stay.
        </p>
      </Form>
    </Dialog>
  );
}

export function Roles({ agents }: { agents: Agent[] }) {
  const roles = useRoles();
  const applying = useSignal<Role | null>(null);

  async function remove({ id, name }: Role) {
    const text = "Agents made from it do not change.";
    if (!(await confirm({ title: `Delete the role ${name}?`, text, action: "Delete role" })))
      return;
    await api.delete(BLUEPRINTS + path`/${id}`);
    await roles.refresh();
    toast(`Deleted the role ${name}.`);
  }

  const card = (role: Role) => (
    <article key={role.id} class="card org-role" aria-label={role.name}>
      <h2 class="clip">
        {role.name}
        {role.department && <span class="muted"> · {role.department}</span>}
      </h2>
      <p class="muted">{role.description}</p>
      <div class="org-badges">
        <Badge title={skillsOf(role).join(", ")}>{plural(skillsOf(role).length, "tool")}</Badge>
        {role.requiresOversight && <Badge tone="busy">Oversight</Badge>}
        <Badge>
          <span class="clip">{role.modelId || "No fixed model"}</span>
        </Badge>
      </div>
      <div class="row">
        <Button needs="admin" href={href("hierarchy") + query({ new: role.id })}>
          Create an agent
        </Button>
        <Button
          needs="admin"
          disabled={agents.length === 0}
          onClick={() => (applying.value = role)}
        >
          Apply
        </Button>
        <span class="grow" />
        <Button
          needs="admin"
          kind="quiet"
          icon="trash"
          label={`Delete ${role.name}`}
          onClick={() => remove(role)}
        />
      </div>
    </article>
  );

  return (
    <>
      <Await from={roles}>
        {(saved) =>
          saved.length > 0 ? (
            <div class="grid org-roles">{saved.map(card)}</div>
          ) : (
            <Card>
              <Empty icon="stamp" title="No roles are saved">
                Open an agent and choose Promote to Role to reuse its instructions and skills.
              </Empty>
            </Card>
          )
        }
      </Await>
      {applying.value && (
        <Apply role={applying.value} agents={agents} onClose={() => (applying.value = null)} />
      )}
    </>
  );
}
