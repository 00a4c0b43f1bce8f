/** What an agent's configuration has been, and the way back to any of them. */
import { useSignal } from "@preact/signals";
import { api, path, query } from "../../core/api";
import { words } from "../../core/format";
import { useResource } from "../../core/resource";
import type { Agent, Page } from "../../core/types";
import { withVault } from "../../core/vault";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Await, Badge, Pager, Time } from "../../ui/parts";
import { compare, Diff } from "../oversight/Diff";
import { conclude } from "./actions";

interface Change {
  field: string;
  from: unknown;
  to: unknown;
}

interface Version {
  version: number;
  created_at: string;
  current: boolean;
  restored_from: number | null;
  changes: Change[] | null;
  restoring?: Change[];
}

const LABELS: Record<string, string> = {
  model_id: "model",
  system_prompt: "prompt",
  mcp_tools: "MCP tools",
};

function labelOf(field: string): string {
  const [, slot, name = field] = /^slot(\d)\.(.*)/.exec(field) ?? [];
  const label = LABELS[name] ?? name;
  return words(slot ? `slot ${slot}: ${label}` : label);
}

/** A list's items are lines, so that a change shows as those that came and went. */
function linesOf(value: unknown): string {
  const items: unknown[] = Array.isArray(value)
    ? value
    : value == null || value === ""
      ? []
      : [value];
  return items
    .map((item) => `${typeof item === "string" ? item : JSON.stringify(item)}\n`)
    .join("");
}

function Changes({ changes }: { changes: Change[] }) {
  return (
    <>
      {changes.map(({ field, from, to }) => {
        const rows = compare(linesOf(from), linesOf(to));
        return (
          <div key={field}>
            <small class="muted">{labelOf(field)}</small>
            {rows ? <Diff rows={rows} /> : <p>It was rewritten.</p>}
          </div>
        );
      })}
    </>
  );
}

interface RollBackProps {
  agent: Agent;
  number: number;
  onClose: () => void;
}

function RollBack({ agent, number, onClose }: RollBackProps) {
  const route = path`/agents/${agent.id}/versions/${number}`;
  const version = useResource(() => api.get<Version>(route), [route, agent.config_version]);

  async function restore() {
    const change = withVault(() => api.post(`${route}/restore`));
    await conclude(change, `Rolled back to version ${number}.`);
    onClose();
  }

  return (
    <Dialog title={`Roll back to version ${number}?`} onClose={onClose}>
      <Await from={version}>
        {({ restoring = [] }) => (
          <>
            <p>
              {restoring.length
                ? "This changes, as a new version. Runs that are under way go on as they are."
                : "The agent is like that already."}
            </p>
            <Changes changes={restoring} />
            <div class="form-actions">
              <Button onClick={onClose}>Go back</Button>
              <Button needs="admin" kind="primary" disabled={!restoring.length} onClick={restore}>
                Roll back
              </Button>
            </div>
          </>
        )}
      </Await>
    </Dialog>
  );
}

export function Versions({ agent }: { agent: Agent }) {
  const page = useSignal(1);
  const chosen = useSignal(0);
  const versions = useResource(
    () =>
      api.get<Page<Version>>(
        path`/agents/${agent.id}/versions` + query({ page: page.value, per_page: 10 }),
      ),
    [agent.id, agent.config_version, page.value],
  );

  return (
    <>
      <Await from={versions}>
        {(listed) => (
          <>
            <ol class="run-steps" aria-label="Versions">
              {listed.data.map(({ version, created_at, current, restored_from, changes }) => (
                <li key={version} class="run-step">
                  <div class="row">
                    <h3>Version {version}</h3>
                    {current && <Badge tone="good">Current</Badge>}
                    <span class="muted grow">
                      <Time at={created_at} />
                      {restored_from && ` · Back to version ${restored_from}`}
                    </span>
                    {!current && (
                      <Button needs="admin" icon="history" onClick={() => (chosen.value = version)}>
                        Roll back to this
                      </Button>
                    )}
                  </div>
                  {changes ? (
                    <Changes changes={changes} />
                  ) : (
                    <p class="muted">The earliest kept.</p>
                  )}
                </li>
              ))}
            </ol>
            <Pager of={listed} onPage={(number) => (page.value = number)} />
          </>
        )}
      </Await>
      {chosen.value > 0 && (
        <RollBack agent={agent} number={chosen.value} onClose={() => (chosen.value = 0)} />
      )}
    </>
  );
}
