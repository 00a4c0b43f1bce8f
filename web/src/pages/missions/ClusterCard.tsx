import { useSignal } from "@preact/signals";
import { api, path, query } from "../../core/api";
import { agentName, agents, clusters } from "../../core/engine";
import { money } from "../../core/format";
import { may } from "../../core/rights";
import { periodWords } from "../../core/spending";
import { href } from "../../core/tabs";
import type { Cluster } from "../../core/types";
import { Button } from "../../ui/Button";
import { Icon } from "../../ui/Icon";
import { lazy } from "../../ui/lazy";
import { Badge, Card, Meter } from "../../ui/parts";
import { ClusterForm } from "./ClusterForm";

const Export = lazy(async () => (await import("../templates/Export")).Export);

function Members({ cluster }: { cluster: Cluster }) {
  const { members } = cluster;
  const picked = useSignal("");
  const free = agents.data.value?.filter(({ id }) => !members.includes(id)) ?? [];
  const chosen = free.find(({ id }) => id === picked.value);
  const without = (id: string) => members.filter((other) => other !== id);

  async function save(next: string[]) {
    await api.put(path`/clusters/${cluster.id}`, { members: next });
    await clusters.refresh();
  }

  return (
    <>
      {members.length === 0 && <p class="muted">No agents yet. The first that you assign leads.</p>}
      <ul class="cluster-members" aria-label="Members" hidden={members.length === 0}>
        {members.map((id, at) => (
          <li key={id}>
            <a class="clip" href={href("hierarchy", id)}>
              {agentName(id)}
            </a>
            <span class="clip muted grow">
              {agents.data.value?.find((agent) => agent.id === id)?.role}
            </span>
            {at === 0 ? (
              <Badge tone="good">Lead</Badge>
            ) : (
              <Button
                needs="admin"
                kind="quiet"
                label={`Make lead: ${agentName(id)}`}
                onClick={() => save([id, ...without(id)])}
              >
                Make lead
              </Button>
            )}
            <Button
              needs="admin"
              kind="quiet"
              icon="close"
              label={`Unassign ${agentName(id)}`}
              onClick={() => save(without(id))}
            />
          </li>
        ))}
      </ul>
      {may("admin") && free.length > 0 && (
        <div class="row cluster-assign">
          <select
            class="input grow"
            aria-label="Agent to assign"
            value={chosen?.id ?? ""}
            onChange={(event) => (picked.value = event.currentTarget.value)}
          >
            <option value="">Choose an agent…</option>
            {free.map(({ id, name, role }) => (
              <option key={id} value={id}>
                {name} ({role})
              </option>
            ))}
          </select>
          <Button
            icon="plus"
            disabled={!chosen}
            onClick={() => chosen && save([...members, chosen.id])}
          >
            Assign
          </Button>
        </div>
      )}
    </>
  );
}

export function ClusterCard({ cluster }: { cluster: Cluster }) {
  const editing = useSignal(false);
  const exporting = useSignal(false);
  const { id, name, budget_usd, cost_usd } = cluster;

  return (
    <div class="cluster" role="group" aria-label={name}>
      <Card
        title={<a href={href("missions") + query({ cluster: id })}>{name}</a>}
        actions={
          <>
            <Button
              kind="quiet"
              icon="folder"
              label={`Files of ${name}`}
              href={href("workspaces", id)}
            />
            {cluster.members.length > 0 && (
              <Button
                needs="operator everywhere"
                kind="quiet"
                icon="upload"
                label={`Export ${name}`}
                onClick={() => (exporting.value = true)}
              />
            )}
            <Button
              needs="admin"
              kind="quiet"
              icon="edit"
              label={`Edit ${name}`}
              onClick={() => (editing.value = true)}
            />
          </>
        }
      >
        <div class="cluster-about">
          <div class="row">
            {cluster.department && (
              <Badge>
                <span class="clip">{cluster.department}</span>
              </Badge>
            )}
            {cluster.private && (
              <Badge tone="good" title="Its missions use only local models">
                <Icon name="lock" />
                Private
              </Badge>
            )}
            <small class="muted">
              {money(cost_usd)}
              {budget_usd != null && ` of ${money(budget_usd)}`} spent
              {periodWords[cluster.reset_period]}
            </small>
          </div>
          {budget_usd != null && <Meter used={cost_usd} of={budget_usd} label="Budget used" />}
          {cluster.description && <p class="muted">{cluster.description}</p>}
        </div>
        <div class="cluster-team">
          <Members cluster={cluster} />
        </div>
      </Card>
      {exporting.value && <Export clusterId={id} onClose={() => (exporting.value = false)} />}
      {editing.value && <ClusterForm cluster={cluster} onClose={() => (editing.value = false)} />}
    </div>
  );
}
