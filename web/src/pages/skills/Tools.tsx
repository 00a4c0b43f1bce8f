import { useSignal } from "@preact/signals";
import { agentName } from "../../core/engine";
import { count, duration, plural } from "../../core/format";
import { go, href } from "../../core/tabs";
import { bySource, matches, sourceOf, useTools, type Tool } from "../../core/tools";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { Finder } from "../../ui/Finder";
import { Await, Card, Empty, Notice } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";
import { Assign } from "./Assign";
import { PolicyBadge, ToolDrawer } from "./ToolDrawer";
import "./tools.css";

const FACTS: Column<Tool>[] = [
  { title: "Policy", cell: (tool) => <PolicyBadge tool={tool} /> },
  {
    title: "Agents",
    kind: "number",
    minor: true,
    cell: ({ automatic, agent_ids }) =>
      automatic ? (
        "All"
      ) : (
        <span title={agent_ids.map(agentName).join(", ")}>{agent_ids.length}</span>
      ),
  },
  { title: "Calls", kind: "number", minor: true, cell: ({ stats }) => count(stats.invocations) },
  { title: "Failed", kind: "number", minor: true, cell: ({ stats }) => count(stats.failure_count) },
  {
    title: "Mean time",
    kind: "number",
    minor: true,
    cell: ({ stats }) => (stats.invocations ? duration(stats.avg_latency_ms) : "–"),
  },
];

function Catalogue({ tools }: { tools: Tool[] }) {
  const search = useSignal("");
  const source = useSignal("");
  const ticked = useSignal<string[]>([]);
  const assigning = useSignal(false);
  const chosen = tools.filter(({ name }) => ticked.value.includes(name));
  const shown = tools.filter(
    (tool) => matches(tool, search.value) && [sourceOf(tool), ""].includes(source.value),
  );

  function tick(some: Tool[], on: boolean) {
    const names = some.map(({ name }) => name);
    ticked.value = [...ticked.value.filter((name) => !names.includes(name)), ...(on ? names : [])];
  }

  const nameColumn: Column<Tool> = {
    title: "Tool",
    kind: "main",
    cell: (tool) => (
      <div class="tools-name">
        <input
          type="checkbox"
          aria-label={`Select ${tool.name}`}
          disabled={tool.automatic}
          checked={chosen.includes(tool)}
          onChange={(event) => tick([tool], event.currentTarget.checked)}
        />
        <div>
          <a class="clip mono" href={href("skills", "tools", tool.name)}>
            {tool.name}
          </a>
          <span class="clip muted">{tool.description}</span>
        </div>
      </div>
    ),
  };

  function selectAll(group: Tool[]) {
    const some = group.filter((tool) => !tool.automatic);
    const all = some.every((tool) => chosen.includes(tool));
    return (
      some.length > 0 && (
        <Button needs="admin" kind="quiet" onClick={() => tick(some, !all)}>
          {all ? "Select none" : "Select all"}
        </Button>
      )
    );
  }

  return (
    <>
      <div class="row tools-bar">
        <Finder label="Find a tool" text={search} />
        <select
          class="input"
          aria-label="Source"
          value={source.value}
          onChange={(event) => (source.value = event.currentTarget.value)}
        >
          <option value="">All sources</option>
          {bySource(tools).map(([name, group]) => (
            <option key={name} value={name}>
              {name} ({group.length})
            </option>
          ))}
        </select>
        <span class="muted grow" role="status">
          {chosen.length > 0 ? `${chosen.length} selected` : plural(shown.length, "tool")}
        </span>
        <Button
          needs="admin"
          kind="primary"
          disabled={!chosen.length}
          onClick={() => (assigning.value = true)}
        >
          Assign to agents
        </Button>
      </div>
      {shown.length === 0 && <Empty icon="search" title="No tool matches" />}
      {bySource(shown).map(([name, group]) => (
        <Card key={name} title={name} actions={selectAll(group)} flush>
          <Table
            label={`Tools: ${name}`}
            rows={group}
            keyOf={(tool) => tool.name}
            columns={[nameColumn, ...FACTS]}
            empty={null}
          />
        </Card>
      ))}
      {assigning.value && (
        <Assign
          tools={chosen}
          onClose={() => (assigning.value = false)}
          onDone={() => (ticked.value = [])}
        />
      )}
    </>
  );
}

export function Tools({ place }: PageProps) {
  const opened = place.parts[1];
  return (
    <Await from={useTools(["engine:mcp_pulse"])}>
      {(tools) => {
        const tool = tools.find(({ name }) => name === opened);
        return (
          <>
            {opened && !tool && <Notice tone="warn">There is no tool called {opened}.</Notice>}
            <Catalogue tools={tools} />
            {tool && (
              <ToolDrawer key={tool.name} tool={tool} onClose={() => go(href("skills", "tools"))} />
            )}
          </>
        );
      }}
    </Await>
  );
}
