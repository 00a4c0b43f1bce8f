import { useSignal } from "@preact/signals";
import { money, plural } from "../../core/format";
import { periodWords, useSpending } from "../../core/spending";
import { href } from "../../core/tabs";
import type { Agent } from "../../core/types";
import { Button } from "../../ui/Button";
import { Empty, Meter, StatusLight } from "../../ui/parts";
import { tint } from "../../ui/tint";

const FIRST_SHOWN = 8;

function troubleOf(agent: Agent): string | null {
  if (agent.degraded_reason) return agent.degraded_reason;
  if (agent.isBankrupt) return "Its budget is spent.";
  return agent.isHealthy
    ? agent.model_notice
    : `Its last ${plural(agent.failureCount, "run")} failed.`;
}

const isAtWork = ({ status }: Agent) => status !== "idle" && status !== "suspended";

function AgentCard({ agent, spent }: { agent: Agent; spent: number | undefined }) {
  const { id, name, budgetUsd, reset_period, currentTask } = agent;
  const trouble = troubleOf(agent);
  const task = currentTask ?? (isAtWork(agent) ? "At work" : "No task");

  return (
    <article class="card ops-agent" aria-label={name} style={tint(agent)}>
      <div class="ops-between">
        <h3 class="clip" title={name}>
          {name}
        </h3>
        <StatusLight status={agent.status} />
      </div>
      <small class="muted clip" title={agent.model ?? undefined}>
        {agent.role} · {agent.model ?? "No model"}
      </small>
      <div class="ops-doing">
        {(!trouble || isAtWork(agent)) && (
          <p class={isAtWork(agent) ? undefined : "muted"} title={task}>
            {task}
          </p>
        )}
        {trouble && (
          <p class="ops-trouble" title={trouble}>
            {trouble.split(/(?<=\.) /)[0]}
          </p>
        )}
      </div>
      <div class="ops-between">
        <small class="clip">
          {spent === undefined ? "…" : money(spent)}{" "}
          <span class="muted">
            {budgetUsd === null ? "with no cap" : `of ${money(budgetUsd)}`}
            {periodWords[reset_period]}
          </span>
        </small>
        <span class="ops-links">
          <Button kind="quiet" icon="chat" label={`Chat with ${name}`} href={href("chat", id)} />
          <Button
            kind="quiet"
            icon="settings"
            label={`Configure ${name}`}
            href={href("hierarchy", id)}
          />
        </span>
      </div>
      {budgetUsd === null ? (
        <div class="meter" />
      ) : (
        <Meter used={spent ?? 0} of={budgetUsd} label={`Budget spent by ${name}`} />
      )}
    </article>
  );
}

export function AgentCards({ agents }: { agents: Agent[] }) {
  const all = useSignal(false);
  const spentBy = useSpending();

  if (agents.length === 0)
    return (
      <div class="card">
        <Empty icon="tree" title="No agents">
          <Button needs="admin" href={href("hierarchy")}>
            Add one under Hierarchy
          </Button>
        </Empty>
      </div>
    );

  // Those at work or in trouble are never folded away, and the order never changes.
  const notable = agents.filter((agent) => isAtWork(agent) || troubleOf(agent));
  const few = new Set(
    [...new Set([...notable, ...agents])].slice(0, Math.max(FIRST_SHOWN, notable.length)),
  );
  return (
    <>
      <div class="grid ops-agents">
        {agents
          .filter((agent) => all.value || few.has(agent))
          .map((agent) => (
            <AgentCard key={agent.id} agent={agent} spent={spentBy(agent)} />
          ))}
      </div>
      {few.size < agents.length && (
        <Button kind="quiet" onClick={() => (all.value = !all.value)}>
          {all.value ? "Show fewer" : `Show all ${agents.length} agents`}
        </Button>
      )}
    </>
  );
}
