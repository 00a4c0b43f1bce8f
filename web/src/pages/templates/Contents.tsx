/** All that a template would bring. Strangers wrote it, so hidden characters are named. */
import type { ComponentChildren } from "preact";
import { bytes, money, plural } from "../../core/format";
import { Exact, ExactBlock } from "../../ui/Exact";
import { Badge, Notice } from "../../ui/parts";
import { originOf, type Member, type Script, type Server, type Template } from "./templates";
import "./templates.css";

const HOLDS: Record<string, string> = {
  shell: "Shell",
  spending: "Spending",
  script: "Script",
  mcp: "MCP server",
};

function Part<T>(props: {
  title: string;
  items: T[];
  open?: boolean;
  children: (item: T) => ComponentChildren;
}) {
  if (props.items.length === 0) return null;
  return (
    <details class="template-part" open={props.open}>
      <summary>
        {props.title} <span class="muted">{props.items.length}</span>
      </summary>
      <ul aria-label={props.title}>
        {props.items.map((item, at) => (
          <li key={at}>{props.children(item)}</li>
        ))}
      </ul>
    </details>
  );
}

function Agent({ agent, template }: { agent: Member; template: Template }) {
  const { id, model, wanted_model, budget_usd } = agent;
  const above = template.agents.find((other) => other.id === agent.reports_to);
  const replaced = wanted_model && wanted_model !== model && `, in place of ${wanted_model}`;
  const facts = [
    `Id ${id}`,
    above && `reports to ${above.name}`,
    (model ?? "the default model") + (replaced || ""),
    budget_usd === null ? "no budget" : `a budget of ${money(budget_usd)}`,
    agent.workflows.length > 0 && `follows ${agent.workflows.join(", ")}`,
  ];
  return (
    <>
      <div class="row">
        <strong>
          <Exact text={agent.name} />
        </strong>
        {agent.role !== agent.name && (
          <span class="muted">
            <Exact text={agent.role} />
          </span>
        )}
        {id === template.lead && <Badge tone="good">Lead</Badge>}
        {agent.requires_oversight && <Badge title="Its tools wait for a person">Overseen</Badge>}
      </div>
      <small class="muted">
        <Exact text={facts.filter(Boolean).join(" · ")} />
      </small>
      <div class="row template-skills">
        {[...new Set([...agent.skills, ...agent.mcp_tools])].map((skill) => (
          <code key={skill} class={template.unknown_skills.includes(skill) ? "is-unknown" : ""}>
            <Exact text={skill} />
          </code>
        ))}
      </div>
      {(agent.system_prompt || agent.description) && (
        <details>
          <summary>Instructions</summary>
          <ExactBlock
            label={`Instructions of ${agent.name}`}
            text={agent.system_prompt || agent.description!}
          />
        </details>
      )}
    </>
  );
}

/** Quoted wherever a reader could mistake where an argument ends. */
const commandOf = ({ command, args, url }: Server) =>
  url ??
  [command ?? "", ...(args ?? [])]
    .map((word) => (/^[\w@%+=:,./${}-]+$/.test(word) ? word : JSON.stringify(word)))
    .join(" ");

function Facts({ of }: { of: [string, string | null | undefined][] }) {
  const known = of.filter(([, value]) => value).map(([name, value]) => `${name}: ${value}`);
  return (
    <small class="muted">
      <Exact text={known.join(" · ")} />
    </small>
  );
}

function McpServer({ server }: { server: Server }) {
  const { id, cwd, env, secrets } = server;
  return (
    <>
      <strong>{id}</strong>
      <ExactBlock label={`What ${id} runs`} text={commandOf(server)} />
      <Facts
        of={[
          ["Folder", cwd],
          ["Variables", env.join(", ")],
          ["Secrets", secrets?.join(", ")],
        ]}
      />
    </>
  );
}

function Code({ name, description, code, execution_command, files, permissions }: Script) {
  const parts = [["Command", execution_command], ["Code", code], ...Object.entries(files ?? {})];
  return (
    <>
      <span>
        <strong>{name}</strong> <Exact text={description} />
      </span>
      <Facts of={[["Permissions", permissions?.join(", ")]]} />
      {parts.map(
        ([title, text]) =>
          text && [
            <small>{title}</small>,
            <ExactBlock label={`${title} of ${name}`} text={text} />,
          ],
      )}
    </>
  );
}

export function Sentences({ title, of }: { title: string; of: string[] }) {
  return (
    <Part title={title} items={of} open={of.length <= 8}>
      {(sentence) => <Exact text={sentence} />}
    </Part>
  );
}

function Holds({ holds }: Template) {
  if (holds.length === 0) return null;
  return (
    <Notice tone="warn">
      <strong>What needs a person's approval</strong>
      <ul class="template-holds" aria-label="What needs approval">
        {holds.map(({ kind, subject, detail }, at) => (
          <li key={at}>
            <Badge tone="warn">{HOLDS[kind] ?? kind}</Badge>{" "}
            <code>
              <Exact text={subject} />
            </code>{" "}
            <Exact text={detail} />
          </li>
        ))}
      </ul>
    </Notice>
  );
}

export function Contents({ template }: { template: Template }) {
  const { version, author, industry, company_size, unknown_skills } = template;
  const facts = [
    industry,
    company_size && plural(company_size, "seat"),
    version && `version ${version}`,
    author && `by ${author}`,
    `cluster ${template.cluster_id}`,
  ];
  return (
    <div class="stack template-contents">
      <div>
        <p>
          <Exact text={template.description ?? ""} />
        </p>
        <small class="muted">
          <Exact text={facts.filter(Boolean).join(" · ")} />
          <br />
          <Exact text={originOf(template)} />
        </small>
      </div>
      <Holds {...template} />
      {unknown_skills.length > 0 && (
        <Notice>
          These skills bring no tool here: <Exact text={unknown_skills.join(", ")} />.
        </Notice>
      )}
      <div>
        <Sentences title="Changes" of={template.changes ?? []} />
        <Sentences title="What stays" of={template.kept ?? []} />
        <Part title="MCP servers" items={template.mcp_servers} open>
          {(server) => <McpServer server={server} />}
        </Part>
        <Part title="Scripts" items={template.scripts} open>
          {(script) => <Code {...script} />}
        </Part>
        <Part title="Agents" items={template.agents} open>
          {(agent) => <Agent agent={agent} template={template} />}
        </Part>
        <Part title="Procedures" items={template.workflows}>
          {({ name, steps }) => (
            <>
              <strong>{name}</strong>
              <ol>
                {steps.map((step, at) => (
                  <li key={at}>
                    <Exact text={step} />
                  </li>
                ))}
              </ol>
            </>
          )}
        </Part>
        <Part title="Sample documents" items={template.samples}>
          {({ path, size }) => (
            <span>
              <Exact text={path} /> <span class="muted">{bytes(size)}</span>
            </span>
          )}
        </Part>
        <Part title="Knowledge" items={template.knowledge}>
          {({ title }) => <Exact text={title} />}
        </Part>
        <Part title="Schedules, installed switched off" items={template.schedules}>
          {({ name, cron_expr, prompt }) => (
            <>
              <span>
                <Exact text={name} /> <code>{cron_expr}</code>
              </span>
              <small class="muted">
                <Exact text={prompt} />
              </small>
            </>
          )}
        </Part>
        <Sentences title="Changed to fit this engine" of={template.warnings} />
        <details class="template-part">
          <summary>swarm.json</summary>
          <ExactBlock label="swarm.json" text={JSON.stringify(template.swarm, null, 2)} />
        </details>
      </div>
    </div>
  );
}
