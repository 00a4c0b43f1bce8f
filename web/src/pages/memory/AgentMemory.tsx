import type { Agent } from "../../core/types";
import { Notes } from "./Notes";
import { Search } from "./Search";
import { Sources } from "./Sources";

/** The Memory tab of an agent's panel. */
export function AgentMemory({ agent }: { agent: Agent }) {
  const scope = { scope: "agent", owner: agent.id };
  return (
    <>
      <section class="stack" aria-label="Search">
        <h3>Search</h3>
        <Search of={scope} />
      </section>
      <section class="stack" aria-label="Sources">
        <div>
          <h3>Sources</h3>
          <p class="muted">Folders whose documents {agent.name} can search.</p>
        </div>
        <Sources of={scope} />
      </section>
      <section class="stack" aria-label="Notes">
        <div>
          <h3>Notes</h3>
          <p class="muted">{agent.name} is reminded of those that bear on each task.</p>
        </div>
        <Notes of={scope} />
      </section>
    </>
  );
}
