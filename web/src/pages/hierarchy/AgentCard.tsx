import { money, plural } from "../../core/format";
import { href } from "../../core/tabs";
import type { Agent } from "../../core/types";
import { Button } from "../../ui/Button";
import { Badge, Meter, StatusLight } from "../../ui/parts";
import { togglePause } from "./actions";
import { slotsOf } from "./slots";
import { periodWords, troublesOf } from "./standing";

interface Props {
  agent: Agent;
  spent: number | undefined;
}

function Spending({ agent: { name, budgetUsd, reset_period }, spent }: Props) {
  return (
    <div class="org-spending">
      <span>
        {spent === undefined ? "…" : money(spent)}
        {budgetUsd !== null && ` of ${money(budgetUsd)}`}
        {periodWords[reset_period]}
        {budgetUsd === null && ", no cap"}
      </span>
      {!!budgetUsd && <Meter used={spent ?? 0} of={budgetUsd} label={`Budget used by ${name}`} />}
    </div>
  );
}

/** What is inside a card. Its name is a link that covers the whole of it. */
export function AgentCard({ agent, spent }: Props) {
  const paused = agent.status === "suspended";
  const slots = slotsOf(agent).filter(Boolean).length;
  const troubles = troublesOf(agent, spent);

  return (
    <>
      <div class="org-title">
        <a class="clip" href={href("hierarchy", agent.id)} draggable={false}>
          {agent.name}
        </a>
        <StatusLight status={agent.status} />
        <Button
          kind="quiet"
          icon={paused ? "play" : "pause"}
          label={`${paused ? "Resume" : "Pause"} ${agent.name}`}
          onClick={() => togglePause(agent)}
        />
      </div>
      <p class="clip">
        {agent.role}
        {agent.department && <span class="muted"> · {agent.department}</span>}
      </p>
      <p class="clip muted">{agent.model ?? "No model"}</p>
      <Spending agent={agent} spent={spent} />
      <div class="org-badges">
        <Badge>{plural(agent.skills.length, "tool")}</Badge>
        {agent.requiresOversight && <Badge tone="busy">Oversight</Badge>}
        {slots > 1 && <Badge>{slots} slots</Badge>}
      </div>
      {troubles.map(({ label, reason }) => (
        <p key={label} class="org-trouble">
          <Badge tone="warn">{label}</Badge> {reason}
        </p>
      ))}
    </>
  );
}
