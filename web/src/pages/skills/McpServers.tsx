/** The MCP servers whose tools agents can be given: their health, and adding and editing them. */
import { useSignal } from "@preact/signals";
import { api, fetchRaw, path, type Outcome } from "../../core/api";
import { agents, CHANGED } from "../../core/engine";
import { plural } from "../../core/format";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import { withVault } from "../../core/vault";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, Badge, Card, Empty, Notice, Time, type Tone } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { UnlockPrompt } from "../../ui/Unlock";
import { Assign } from "./Assign";
import "./mcp.css";

interface Server {
  id: string;
  name: string;
  command?: string;
  args?: string[];
  cwd?: string;
  url?: string;
  env: string[];
  headers: string[];
  secrets: string[];
  disabled: boolean;
  state: "connecting" | "ready" | "failed" | "disabled";
  last_error: string | null;
  failed_at: string | null;
  protocol_version: string | null;
  skill: string;
  tools: { name: string; description: string }[];
}

const LOOK_EVERY_MS = 2000;

const STATES: Record<Server["state"], [string, Tone]> = {
  connecting: ["Connecting", "busy"],
  ready: ["Ready", "good"],
  failed: ["Failed", "bad"],
  disabled: ["Disabled", "plain"],
};

const EXAMPLE = `{
  "mcpServers": {
    "files": {
      "command": "npx",
      "args": ["-y", "@modelcontextprotocol/server-filesystem", "/srv/notes"]
    }
  }
}`;

/** Its JSON, with null for each sealed value, which keeps that value. */
function configOf({ name, command, args, cwd, url, env, headers, disabled }: Server): string {
  const kept = (names: string[]) => Object.fromEntries(names.map((one) => [one, null]));
  const config = url ? { url, headers: kept(headers) } : { command, args, cwd, env: kept(env) };
  return JSON.stringify({ mcpServers: { [name]: { ...config, disabled } } }, null, 2);
}

function SaveServers({ server, onClose }: { server?: Server; onClose: () => void }) {
  const hint = server
    ? "Saving restarts it. In env and headers, null keeps the stored value,"
    : "Paste the JSON from the server's instructions. It replaces a server of the same name. Values in env and headers are never shown again,";

  async function save(values: Values) {
    const body = values.raw("config");
    const reply = await withVault(() => fetchRaw("/mcp-servers", { method: "POST", body }));
    const { servers, warnings = [] } = (await reply.json()) as Outcome & { servers: Server[] };
    toast([`Saved ${plural(servers.length, "server")}.`, ...warnings].join(" "));
    onClose();
  }
  return (
    <Dialog title={server ? `Edit ${server.name}` : "Add MCP servers"} onClose={onClose}>
      <Form action="Save" onSubmit={save} class="mcp-form">
        <Field
          name="config"
          label="Configuration"
          type="lines"
          rows={12}
          placeholder={EXAMPLE}
          value={server && configOf(server)}
          hint={`${hint} and \${NAME} is a secret from the vault.`}
        />
        <Notice tone="warn">
          A command runs on the engine's machine, as the engine's user. Add only servers that you
          trust.
        </Notice>
      </Form>
    </Dialog>
  );
}

function LastError({ server: { state, last_error, failed_at } }: { server: Server }) {
  if (!last_error || !failed_at) return null;
  return (
    <details open={state === "failed"}>
      <summary>
        Last error, <Time at={failed_at} />
      </summary>
      <pre>{last_error}</pre>
    </details>
  );
}

function Tools({ server: { tools } }: { server: Server }) {
  if (tools.length === 0) return null;
  return (
    <details>
      <summary>{plural(tools.length, "tool")}</summary>
      <dl class="mcp-tools">
        {tools.map((tool) => (
          <div key={tool.name}>
            <dt class="mono">{tool.name}</dt>
            <dd class="muted">{tool.description}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}

function ServerCard({ server, onChanged }: { server: Server; onChanged: () => Promise<void> }) {
  const route = path`/mcp-servers/${server.id}`;
  const [label, tone] = STATES[server.state];
  const sealed = [...server.env, ...server.headers];
  const editing = useSignal(false);
  const assigning = useSignal(false);
  const holders = (agents.data.value ?? [])
    .filter(({ skills, mcpTools }) => [...skills, ...mcpTools].includes(server.skill))
    .map(({ id }) => id);

  function close() {
    editing.value = false;
    void onChanged();
  }

  async function remove() {
    const title = `Remove ${server.name}?`;
    const text = "Agents lose its tools, and its stored env and headers are erased.";
    if (!(await confirm({ title, text, action: "Remove server" }))) return;
    await withVault(() => api.delete(route));
    await onChanged();
  }

  return (
    <Card
      title={server.name}
      actions={
        <span role="status">
          <Badge tone={tone}>{label}</Badge>
        </span>
      }
    >
      <div class="stack mcp-server">
        <code>{server.url ?? [server.command, ...(server.args ?? [])].join(" ")}</code>
        <p class="muted">
          The skill <code>{server.skill}</code> gives an agent all of its tools.
          {server.protocol_version && ` It speaks MCP ${server.protocol_version}.`}
          {sealed.length > 0 && ` Sealed: ${sealed.join(", ")}.`}
          {server.secrets.length > 0 && (
            <>
              {" From "}
              <a href={href("providers")}>the vault</a>: {server.secrets.join(", ")}.
            </>
          )}
        </p>
        <LastError server={server} />
        <Tools server={server} />
        <div class="row">
          <Button onClick={() => (assigning.value = true)}>Assign</Button>
          <Button onClick={() => (editing.value = true)}>Edit</Button>
          <Button
            disabled={server.disabled}
            onClick={() => api.post(`${route}/refresh`).then(onChanged)}
          >
            Refresh
          </Button>
          <Button onClick={() => api.put(route, { disabled: !server.disabled }).then(onChanged)}>
            {server.disabled ? "Enable" : "Disable"}
          </Button>
          <span class="grow" />
          <Button kind="quiet" onClick={remove}>
            Remove
          </Button>
        </div>
      </div>
      {editing.value && <SaveServers server={server} onClose={close} />}
      {assigning.value && (
        <Assign
          tools={[{ name: server.skill, source: "mcp", agent_ids: holders }]}
          onClose={() => (assigning.value = false)}
        />
      )}
    </Card>
  );
}

export function McpServers() {
  const adding = useSignal(false);
  const servers = useResource(() => api.get<Server[]>("/mcp-servers"), [], {
    on: [CHANGED],
    every: LOOK_EVERY_MS,
  });

  function close() {
    adding.value = false;
    void servers.refresh();
  }

  return (
    <>
      <div class="row">
        <p class="muted grow">Programs and services whose tools agents can use.</p>
        <Button kind="primary" icon="plus" onClick={() => (adding.value = true)}>
          Add servers
        </Button>
      </div>
      <Await from={servers}>
        {(all) =>
          all.length === 0 ? (
            <Empty title="No MCP servers yet" />
          ) : (
            all.map((one) => <ServerCard key={one.id} server={one} onChanged={servers.refresh} />)
          )
        }
      </Await>
      {adding.value && <SaveServers onClose={close} />}
      <UnlockPrompt />
    </>
  );
}
