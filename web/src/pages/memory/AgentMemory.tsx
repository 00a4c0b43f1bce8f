import type { Agent } from "../../core/types";
import { Notes } from "./Notes";

/** The Memory tab of an agent's panel. */
export function AgentMemory({ agent }: { agent: Agent }) {
  return (
    <section class="stack" aria-label="Notes">
      <div>
        <h3>Notes</h3>
        <p class="muted">{agent.name} is reminded of those that bear on each task.</p>
      </div>
      <Notes of={{ scope: "agent", owner: agent.id }} />
    </section>
  );
}
