import { api } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { useResource } from "../../core/resource";
import { may } from "../../core/rights";
import { Button } from "../../ui/Button";
import { Await, Badge, Card } from "../../ui/parts";
import { toastOutcome } from "../../ui/toast";
import { useRules } from "../../core/rules";
import { Switch } from "./Switch";

interface Policy {
  tool_name: string;
  mode: string;
  is_default: boolean;
  always_asks: boolean;
}

const ROUTE = "/oversight/security/policies";

const MODES = [
  ["allow", "Allow", "good"],
  ["prompt", "Ask", "warn"],
  ["deny", "Deny", "bad"],
] as const;

interface RowProps {
  policy: Policy;
  summary?: string;
  onMode: (mode: string) => Promise<void>;
}

function Row({ policy, summary, onMode }: RowProps) {
  const name = policy.tool_name;
  return (
    <div class="oversight-policy" role="group" aria-label={name}>
      <div>
        <code>{name}</code> {!policy.is_default && <Badge>Set by you</Badge>}
        <p class="muted">{summary}</p>
      </div>
      {!policy.is_default && (
        <Button needs="admin" kind="quiet" onClick={() => onMode("default")}>
          Use the default
        </Button>
      )}
      <div class="oversight-modes">
        {MODES.map(([mode, label, tone]) => (
          <span key={mode} class={`tone-${tone}`}>
            <Button
              kind="quiet"
              pressed={mode === policy.mode}
              disabled={!may("admin") || (mode === "allow" && policy.always_asks)}
              onClick={() => onMode(mode)}
            >
              {label}
            </Button>
          </span>
        ))}
      </div>
    </div>
  );
}

export function Policies() {
  const [rules, change] = useRules();
  const policies = useResource(() => api.get<Policy[]>(ROUTE), [], { on: [CHANGED] });
  const tools = useResource(() => api.get<{ name: string; summary: string }[]>("/tools"));

  async function setMode(tool_name: string, mode: string) {
    const outcome = await api.put(ROUTE, { tool_name, mode });
    await policies.refresh();
    toastOutcome(`Saved the policy for ${tool_name}.`, outcome);
  }

  return (
    <>
      <Card>
        <Await from={rules}>
          {({ auto_approve_safe_skills: on }) => (
            <Switch
              label="Approve safe tools automatically"
              on={on}
              onChange={(to) => change({ auto_approve_safe_skills: to }).then(policies.refresh)}
            >
              When this is off, agents ask before they write, list files or delegate, unless you
              allow the tool below. An agent that requires oversight asks every time.
            </Switch>
          )}
        </Await>
      </Card>
      <Card title="When an agent calls a tool" flush>
        <Await from={policies}>
          {(list) =>
            list.map((policy) => (
              <Row
                key={policy.tool_name}
                policy={policy}
                summary={tools.data.value?.find(({ name }) => name === policy.tool_name)?.summary}
                onMode={(mode) => setMode(policy.tool_name, mode)}
              />
            ))
          }
        </Await>
      </Card>
    </>
  );
}
