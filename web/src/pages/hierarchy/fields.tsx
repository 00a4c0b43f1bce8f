/** Parts of the forms that make and change an agent. */
import { count, money, PERIODS } from "../../core/format";
import type { Agent } from "../../core/types";
import { Check, Field } from "../../ui/Form";
import { teamOf } from "./tree";

interface IdentityProps {
  agents: Agent[];
  agent: Partial<Pick<Agent, "id" | "name" | "role" | "department" | "description" | "reports_to">>;
}

export function IdentityFields({ agents, agent }: IdentityProps) {
  const team = teamOf(agents, agent.id ?? "");
  const managers = agents
    .filter(({ id }) => !team.has(id))
    .map(({ id, name, role }) => [id, `${name} (${role})`] as const);
  const inUse = (name: "role" | "department") => [...new Set(agents.map((one) => one[name]))];

  return (
    <>
      <div class="grid org-pair">
        <Field name="name" label="Name" value={agent.name} />
        <Field name="role" label="Role" value={agent.role} suggestions={inUse("role")} />
        <Field
          name="department"
          label="Department"
          value={agent.department}
          suggestions={inUse("department")}
        />
        <Field
          name="reports_to"
          label="Reports to"
          value={agent.reports_to}
          options={[["", "You"], ...managers]}
        />
      </div>
      <Field
        name="description"
        label="Description"
        type="lines"
        rows={2}
        value={agent.description}
      />
    </>
  );
}

export function BudgetFields({ agent }: { agent: Agent }) {
  return (
    <fieldset>
      <legend>Budget and oversight</legend>
      <div class="grid org-trio">
        <Field
          name="budget_usd"
          label="Dollar budget"
          type="number"
          value={agent.budgetUsd}
          placeholder="No cap"
        />
        <Field
          name="budget_tokens"
          label="Token budget"
          type="number"
          value={agent.budget_tokens}
          placeholder="No cap"
        />
        <Field name="reset_period" label="Resets" value={agent.reset_period} options={PERIODS} />
      </div>
      <p class="field-hint">
        In all, it has spent {money(agent.costUsd)} and used {count(agent.tokensUsed)} tokens. A
        budget of 0 allows no spending. Resets are at midnight UTC.
      </p>
      <Check
        name="requires_oversight"
        label="Requires oversight"
        hint="Its tool calls wait for your approval."
        checked={agent.requiresOversight}
      />
    </fieldset>
  );
}
