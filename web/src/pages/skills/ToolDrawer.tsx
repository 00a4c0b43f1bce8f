import { useSignal } from "@preact/signals";
import { agentName } from "../../core/engine";
import { duration, plural } from "../../core/format";
import { href } from "../../core/tabs";
import { sourceOf, type Tool } from "../../core/tools";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Badge, Notice } from "../../ui/parts";
import { Assign } from "./Assign";
import { TryTool } from "./TryTool";

export function PolicyBadge({ tool: { policy, always_asks } }: { tool: Tool }) {
  if (policy === "deny") return <Badge tone="bad">Denied</Badge>;
  if (policy === "allow") return <Badge tone="good">Allowed</Badge>;
  return <Badge tone="warn">{always_asks ? "Always asks" : "Asks"}</Badge>;
}

function use({ stats }: Tool): string {
  if (stats.invocations === 0) return "Not called yet";
  const mean = duration(stats.avg_latency_ms);
  return `${plural(stats.invocations, "call")}, ${stats.failure_count} failed, ${mean} on average`;
}

export function ToolDrawer({ tool, onClose }: { tool: Tool; onClose: () => void }) {
  const assigning = useSignal(false);
  return (
    <Dialog kind="drawer" title={tool.name} onClose={onClose}>
      <div class="row">
        <Badge>{sourceOf(tool)}</Badge>
        <PolicyBadge tool={tool} />
        <span class="muted">{use(tool)}</span>
        <Button href={href("oversight", "policies")}>Policies</Button>
      </div>
      <p class="tools-text">{tool.description}</p>
      {tool.automatic ? (
        <Notice>A run gets this tool when it needs it. It cannot be assigned or tried.</Notice>
      ) : (
        <>
          <h3>Who has it</h3>
          <div class="row">
            {tool.agent_ids.length === 0 && <span class="muted">No agent</span>}
            {tool.agent_ids.map((id) => (
              <a key={id} class="button quiet" href={href("hierarchy", id)}>
                {agentName(id)}
              </a>
            ))}
            <Button needs="admin" onClick={() => (assigning.value = true)}>
              Assign
            </Button>
          </div>
          <h3>Try it</h3>
          {tool.policy === "deny" ? (
            <Notice tone="warn">Its policy denies every call.</Notice>
          ) : (
            <TryTool tool={tool} />
          )}
        </>
      )}
      {assigning.value && <Assign tools={[tool]} onClose={() => (assigning.value = false)} />}
    </Dialog>
  );
}
