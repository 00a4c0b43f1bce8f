import { agents } from "../../core/engine";
import { engineUrl } from "../../core/settings";
import { href } from "../../core/tabs";
import { Card } from "../../ui/parts";

export function Gateway() {
  const agent = agents.data.value?.[0];
  return (
    <Card title="Use it from any OpenAI client">
      <dl class="settings-gateway">
        <dt>Base URL</dt>
        <dd>
          <code>{engineUrl.value}/v1</code>
        </dd>
        <dt>API key</dt>
        <dd>An operator's API token, or the engine's access token</dd>
        <dt>Model</dt>
        <dd>
          An agent's id
          {agent && (
            <>
              , such as <code>{agent.id}</code> for {agent.name}
            </>
          )}
        </dd>
      </dl>
      <p class="muted">
        Each request is a mission, under the usual budgets and approvals.{" "}
        <a href={href("docs", "gateway")}>Read about the gateway</a>.
      </p>
    </Card>
  );
}
