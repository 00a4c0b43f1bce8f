import { useSignal } from "@preact/signals";
import { api, type Outcome } from "../../core/api";
import { agents, CHANGED } from "../../core/engine";
import { plural } from "../../core/format";
import { emit } from "../../core/live";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { toastOutcome } from "../../ui/toast";

const MOST_NAMED = 6;

const LISTS: Record<string, string> = { mcp: "mcp_tools", workflow: "workflows" };

interface Props {
  /** A workflow is assigned as a tool is, with "workflow" for its source. */
  tools: { name: string; source: string; agent_ids: string[] }[];
  onClose: () => void;
  onDone?: () => void;
}

/** Gives these tools to any number of agents, or takes them away. */
export function Assign({ tools, onClose, onDone }: Props) {
  const chosen = useSignal<string[]>([]);
  const roster = agents.data.value ?? [];
  const everyone = chosen.value.length === roster.length;
  const noun = tools[0]?.source === "workflow" ? "workflow" : "tool";
  const lists: Record<string, string[]> = {};
  for (const { name, source } of tools) (lists[LISTS[source] ?? "skills"] ??= []).push(name);

  async function send(change: "add" | "remove") {
    const reply = await api.post<Outcome & { changed: string[] }>("/skills/assign", {
      agent_ids: chosen.value,
      [change]: lists,
    });
    toastOutcome(`Changed ${plural(reply.changed.length, "agent")}.`, reply);
    emit({ type: CHANGED });
    onDone?.();
    onClose();
  }

  function holding(id: string): string {
    const held = tools.filter(({ agent_ids }) => agent_ids.includes(id)).length;
    if (held === 0) return "";
    return tools.length === 1 ? " · has it" : ` · has ${held} of ${tools.length}`;
  }

  return (
    <Dialog title={`Assign ${plural(tools.length, noun)}`} onClose={onClose}>
      <Form
        action="Give"
        onSubmit={() => send("add")}
        also={{ action: "Take away", run: () => send("remove") }}
      >
        <p class="mono tools-text">
          {tools
            .slice(0, MOST_NAMED)
            .map(({ name }) => name)
            .join(", ")}
          {tools.length > MOST_NAMED && ` and ${tools.length - MOST_NAMED} more`}
        </p>
        <div class="row">
          <span class="muted grow">Runs under way keep the {noun}s that they have.</span>
          <Button onClick={() => (chosen.value = everyone ? [] : roster.map(({ id }) => id))}>
            {everyone ? "Select none" : "Select all"}
          </Button>
        </div>
        <div class="grid tools-agents" role="group" aria-label="Agents">
          {roster.map(({ id, name, role }) => (
            <label key={id} class="check">
              <input
                type="checkbox"
                checked={chosen.value.includes(id)}
                onChange={({ currentTarget: { checked } }) =>
                  (chosen.value = checked
                    ? [...chosen.value, id]
                    : chosen.value.filter((other) => other !== id))
                }
              />
              <span>
                {name}
                <small>
                  {role}
                  {holding(id)}
                </small>
              </span>
            </label>
          ))}
        </div>
      </Form>
    </Dialog>
  );
}
