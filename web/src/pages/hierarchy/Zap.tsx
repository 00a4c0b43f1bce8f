import { slotChoices, firstSlot } from "../../core/slots";
import { go, href } from "../../core/tabs";
import { useTools } from "../../core/tools";
import type { Agent } from "../../core/types";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { useStart } from "../missions/actions";

/** Sends one task, or one skill, to a chosen slot. The agent's active slot stays as it is. */
export function Zap({ agent, onClose }: { agent: Agent; onClose: () => void }) {
  const start = useStart();
  const tools = useTools().data.value;
  const skills = tools
    ?.filter((tool) => tool.agent_ids.includes(agent.id))
    .map(({ name }) => name) ?? [...new Set(agent.skills)];

  async function send(values: Values) {
    const id = await start(agent.id, {
      message: values.text("message"),
      slot: Number(values.text("slot")),
      skill: values.text("skill") || undefined,
    });
    onClose();
    go(href("missions", id));
  }

  return (
    <Dialog title={`Zap ${agent.name}`} onClose={onClose}>
      <Form action="Send" onSubmit={send} buttons={<Button onClick={onClose}>Cancel</Button>}>
        <Field name="message" label="Task" type="lines" placeholder="What should be done?" />
        <Field
          name="slot"
          label="Slot"
          value={String(firstSlot(agent))}
          options={slotChoices(agent)}
          hint="For this task only. If it fails, the next slot takes over."
        />
        <Field
          name="skill"
          label="Skill"
          options={[["", "Any that it has"], ...skills.map((name) => [name, name] as const)]}
          hint="Choose one, and the agent is given only that tool and told to use it."
        />
      </Form>
    </Dialog>
  );
}
