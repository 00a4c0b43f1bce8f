/** One paired node: its health, agents, missions and pulls. */
import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { clusterName } from "../../core/engine";
import { useResource } from "../../core/resource";
import { go, href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Await, Card, Empty, Notice, PageHead, Stat, StatusLight, Time } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { amount } from "../store/store";
import { Health } from "./Health";
import { allows, NEWS, nodeRoute, type MeshNode, type Report } from "./mesh";
import { ALLOWANCES, EditPairing, Unpair } from "./Pairing";
import { MissionThere, PullModel, SendTask } from "./Remote";

const inWords = (allowed: string[] = []): string =>
  new Intl.ListFormat("en").format(allowed.flatMap((name) => ALLOWANCES[name]?.[1] ?? [])) ||
  "see only health";

function Summary({ node }: { node: MeshNode }) {
  const { report, terms } = node;
  return (
    <Card>
      <div class="node-figures">
        <Stat label="Health" value={<Health node={node} />} />
        <Stat label="Last seen" value={<Time at={node.last_seen} />} />
        <Stat label="Workers" value={report?.health.workers ?? "–"} />
        <Stat label="Queued" value={report?.health.queue_depth ?? "–"} />
        <Stat label="Version" value={node.metadata.version} />
      </div>
      {report && <p class="muted">There, you may {inWords(report.allows)}.</p>}
      <p class="muted">
        Here, it may {inWords(terms?.allow)}.
        {terms?.allow.includes("tasks") && ` Its tasks run in ${clusterName(terms.cluster_id!)}.`}
      </p>
    </Card>
  );
}

function Work({ report, onOpen }: { report: Report; onOpen: (mission: string) => void }) {
  const agents = report.agents ?? [];
  const nameOf = (id?: string | null) => agents.find((agent) => agent.id === id)?.name ?? id;
  return (
    <>
      {!!report.pulls?.length && (
        <Card title="Pulls" flush>
          <Table
            label="Pulls"
            rows={report.pulls}
            keyOf={({ id }) => id}
            empty={null}
            columns={[
              { title: "Model", cell: ({ tag }) => tag },
              { title: "Status", cell: ({ status }) => <StatusLight status={status} /> },
              {
                title: "Progress",
                kind: "main",
                cell: ({ error, completed_bytes: done, total_bytes: all }) =>
                  error ?? (all ? `${amount(done ?? 0)} of ${amount(all)}` : ""),
              },
            ]}
          />
        </Card>
      )}
      <Card title="Latest missions" flush>
        <Table
          label="Missions"
          rows={report.missions ?? []}
          keyOf={({ id }) => id}
          empty={<Empty icon="target" title="No missions to show" />}
          columns={[
            { title: "Mission", kind: "main", cell: ({ title }) => title },
            { title: "Agent", minor: true, cell: ({ agent_id }) => nameOf(agent_id) },
            { title: "Status", cell: ({ status }) => <StatusLight status={status} /> },
            { title: "Started", minor: true, cell: ({ created_at }) => <Time at={created_at} /> },
            {
              title: "Actions",
              kind: "actions",
              cell: ({ id, yours }) => yours && <Button onClick={() => onOpen(id)}>Open</Button>,
            },
          ]}
        />
      </Card>
      <Card title="Agents" flush>
        <Table
          label="Agents"
          rows={agents}
          keyOf={({ id }) => id}
          empty={<Empty icon="tree" title="No agents to show" />}
          columns={[
            { title: "Agent", cell: ({ id, name }) => name ?? id },
            { title: "Role", kind: "main", cell: ({ role }) => role },
            {
              title: "Your tasks",
              minor: true,
              cell: (agent) => agent.takes_tasks && "Takes them",
            },
            { title: "Status", cell: ({ status }) => <StatusLight status={status} /> },
          ]}
        />
      </Card>
    </>
  );
}

export function NodePage({ id }: { id: string }) {
  const found = useResource(() => api.get<MeshNode>(nodeRoute(id)), [id], NEWS);
  const dialog = useSignal<"task" | "pull" | "edit" | "unpair" | null>(null);
  const mission = useSignal<string | null>(null);
  const close = () => (dialog.value = mission.value = null);
  const openMission = (opened: string) => ([dialog.value, mission.value] = [null, opened]);

  return (
    <Await from={found}>
      {(node) => (
        <>
          <PageHead
            title={node.name}
            about={
              <>
                <a href={href("nodes")}>Nodes</a> / {node.address}
              </>
            }
          >
            {node.paired && (
              <>
                <Button needs="operator" onClick={() => api.post(`${nodeRoute(id)}/sync`)}>
                  Sync now
                </Button>
                <Button needs="admin" icon="edit" onClick={() => (dialog.value = "edit")}>
                  Pairing
                </Button>
                <Button needs="admin" onClick={() => (dialog.value = "unpair")}>
                  Unpair
                </Button>
              </>
            )}
            {allows(node, "pulls") && (
              <Button needs="admin" icon="download" onClick={() => (dialog.value = "pull")}>
                Pull a model
              </Button>
            )}
            {allows(node, "tasks") && (
              <Button
                needs="operator"
                kind="primary"
                icon="send"
                onClick={() => (dialog.value = "task")}
              >
                Send a task
              </Button>
            )}
          </PageHead>
          {node.error && <Notice tone="bad">{node.error}</Notice>}
          <Summary node={node} />
          {node.report && <Work report={node.report} onOpen={openMission} />}
          {dialog.value === "task" && <SendTask node={node} onClose={close} onSent={openMission} />}
          {dialog.value === "pull" && <PullModel node={node} onClose={close} />}
          {dialog.value === "edit" && <EditPairing node={node} onClose={close} />}
          {dialog.value === "unpair" && (
            <Unpair node={node} onClose={close} onDone={() => (close(), go(href("nodes")))} />
          )}
          {mission.value && <MissionThere node={node} id={mission.value} onClose={close} />}
        </>
      )}
    </Await>
  );
}
