import { money, plural } from "../../core/format";
import { may } from "../../core/rights";
import { firstSlot, slotModel, slotName, workingSlots } from "../../core/slots";
import { periodWords } from "../../core/spending";
import { go, href } from "../../core/tabs";
import type { Agent } from "../../core/types";
import { Button } from "../../ui/Button";
import { Badge, Meter, StatusLight } from "../../ui/parts";
import { activate, togglePause } from "./actions";
import { troublesOf } from "./standing";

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

function SlotSwitch({ agent }: { agent: Agent }) {
  const slots = workingSlots(agent);
  if (slots.length < 2) return null;
  return (
    <div class="org-switch" role="group" aria-label={`Active slot of ${agent.name}`}>
      {slots.map(({ number, slot }) => (
        <Button
          key={number}
          kind="quiet"
          label={`${slotName(number)}: ${slotModel(slot)}`}
          pressed={number === firstSlot(agent)}
          disabled={!may("admin")}
          onClick={() => activate(agent, number)}
        >
          {number}
        </Button>
      ))}
    </div>
  );
}

/** What is inside a card. Its name is a link that covers the whole of it. */
export function AgentCard({ agent, spent }: Props) {
  const paused = agent.status === "suspended";
  const troubles = troublesOf(agent, spent);

  return (
    <>
      <div class="org-title">
        <a class="clip" href={href("hierarchy", agent.id)} draggable={false}>
          {agent.name}
        </a>
        <StatusLight status={agent.status} />
        <Button
          needs="operator"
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
      <div class="org-model">
        <p class="clip muted">{agent.model ?? "No model"}</p>
        <SlotSwitch agent={agent} />
      </div>
      <Spending agent={agent} spent={spent} />
      <div class="org-badges">
        <Badge>{plural(agent.skills.length + agent.mcpTools.length, "tool")}</Badge>
        {agent.requiresOversight && <Badge tone="busy">Oversight</Badge>}
        {!paused && (
          <Button
            needs="operator"
            kind="quiet"
            icon="zap"
            label={`Zap ${agent.name}`}
            onClick={() => go(`${href("hierarchy", agent.id)}?zap`)}
          />
        )}
      </div>
      {troubles.map(({ label, reason }) => (
        <p key={label} class="org-trouble">
          <Badge tone="warn">{label}</Badge> {reason}
        </p>
      ))}
    </>
  );
}
