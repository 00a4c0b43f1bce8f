import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { href } from "../../core/tabs";
import type { Agent } from "../../core/types";
import { Button } from "../../ui/Button";
import { Dialog, mayDiscard } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { lazy } from "../../ui/lazy";
import { Notice, StatusLight } from "../../ui/parts";
import { AgentMemory } from "../memory/AgentMemory";
import { Drift } from "../memory/Drift";
import { clearFailures, remove, togglePause, update } from "./actions";
import { BudgetFields, IdentityFields } from "./fields";
import { ProcedureFields } from "./ProcedureFields";
import { Promote } from "./Promote";
import { SkillFields } from "./SkillFields";
import { SlotFields } from "./SlotFields";
import { slotFields } from "./slots";
import { troublesOf } from "./standing";

const Versions = lazy(async () => (await import("./Versions")).Versions);
const AgentVoice = lazy(async () => (await import("../voice/VoiceForm")).AgentVoice);

interface Props {
  agent: Agent;
  agents: Agent[];
  spent: number | undefined;
  onClose: () => void;
}

const TABS = ["Settings", "Memory", "Voice", "Versions"] as const;

export function AgentDrawer({ agent, agents, spent, onClose }: Props) {
  const edited = useRef(false);
  const promoting = useSignal(false);
  const tab = useSignal<(typeof TABS)[number]>("Settings");
  const paused = agent.status === "suspended";

  async function save(values: Values) {
    const fields = {
      name: values.text("name"),
      role: values.text("role"),
      department: values.text("department"),
      description: values.text("description"),
      theme_color: values.text("theme_color") || (agent.themeColor && ""),
      reports_to: values.text("reports_to") || null,
      active_slot: values.number("active_slot"),
      ...slotFields(values, agent),
      skills: values.list("skills"),
      mcp_tools: values.list("mcp_tools"),
      workflows: values.list("workflows"),
      budget_usd: values.number("budget_usd"),
      budget_tokens: values.number("budget_tokens"),
      reset_period: values.text("reset_period"),
      requires_oversight: values.checked("requires_oversight"),
    };
    await update(agent.id, fields, `Saved ${fields.name}.`);
    onClose();
  }

  async function close() {
    if (!edited.current || (await mayDiscard())) onClose();
  }

  return (
    <Dialog kind="drawer" title={agent.name} onClose={close}>
      <div class="row">
        <StatusLight status={agent.status} />
        <span class="muted grow clip">
          Id <code>{agent.id}</code>
        </span>
        <div class="row">
          <Button icon="chat" href={href("chat", agent.id)}>
            Chat
          </Button>
          <Button
            needs="operator"
            icon={paused ? "play" : "pause"}
            onClick={() => togglePause(agent)}
          >
            {paused ? "Resume" : "Pause"}
          </Button>
          {agent.failureCount > 0 && (
            <Button needs="operator" onClick={() => clearFailures(agent)}>
              Clear failures
            </Button>
          )}
          <Button needs="admin" onClick={() => (promoting.value = true)}>
            Promote to Role
          </Button>
        </div>
      </div>
      {troublesOf(agent, spent).map(({ label, reason }) => (
        <Notice key={label} tone="warn">
          <strong>{label}.</strong> {reason}{" "}
          {reason === agent.degraded_reason && <a href={href("providers")}>Open Providers</a>}
        </Notice>
      ))}
      <Drift agentId={agent.id} />
      <div class="row" role="group" aria-label="Tabs">
        {TABS.map((name) => (
          <Button
            key={name}
            kind="quiet"
            pressed={tab.value === name}
            onClick={() => (tab.value = name)}
          >
            {name}
          </Button>
        ))}
      </div>
      {tab.value === "Memory" && <AgentMemory agent={agent} />}
      {tab.value === "Voice" && <AgentVoice agent={agent} />}
      {tab.value === "Versions" && <Versions agent={agent} />}
      <div hidden={tab.value !== "Settings"} onInput={() => (edited.current = true)}>
        <Form
          needs="admin"
          class="org-form"
          action="Save agent"
          onSubmit={save}
          buttons={
            <Button kind="danger" onClick={() => remove(agent, onClose)}>
              Delete
            </Button>
          }
        >
          <fieldset>
            <legend>Identity</legend>
            <IdentityFields agents={agents} agent={agent} />
            <Field
              name="theme_color"
              label="Colour of its card"
              value={agent.themeColor}
              placeholder="Such as teal or #10b981"
            />
          </fieldset>
          <SlotFields agent={agent} />
          <SkillFields agent={agent} />
          <ProcedureFields agent={agent} />
          <BudgetFields agent={agent} />
        </Form>
      </div>
      {promoting.value && <Promote agent={agent} onClose={() => (promoting.value = false)} />}
    </Dialog>
  );
}
