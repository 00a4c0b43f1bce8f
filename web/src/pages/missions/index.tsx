import { useSignal } from "@preact/signals";
import { query } from "../../core/api";
import { clusters } from "../../core/engine";
import { may } from "../../core/rights";
import { go, href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { lazy } from "../../ui/lazy";
import { Await, Empty, PageHead, Sections } from "../../ui/parts";
import { ClusterCard } from "./ClusterCard";
import { ClusterForm } from "./ClusterForm";
import { filtersOf, MissionList, newMissionAddress } from "./MissionList";
import { MissionView } from "./MissionView";
import { NewMission } from "./NewMission";
import "./missions.css";

const LIST = href("missions");
const CLUSTERS = `${LIST}?clusters`;
const WORKFLOWS = `${LIST}?workflows`;
const SUITES = `${LIST}?suites`;

const Flows = lazy(async () => (await import("../plans/Flows")).Flows);
const Suites = lazy(async () => (await import("../expect/Suites")).Suites);
const Replay = lazy(async () => (await import("../replay/Replay")).Replay);
const Compare = lazy(async () => (await import("../replay/Compare")).Compare);

function Clusters() {
  return (
    <Await from={clusters}>
      {(all) =>
        all.length === 0 ? (
          <Empty icon="folder" title="No clusters">
            A cluster is a group of agents with a workspace and a budget of its own.
          </Empty>
        ) : (
          <div class="grid cluster-grid">
            {all.map((cluster) => (
              <ClusterCard key={cluster.id} cluster={cluster} />
            ))}
          </div>
        )
      }
    </Await>
  );
}

function Overview({ place }: PageProps) {
  const filters = filtersOf(place.query);
  const onClusters = place.query.has("clusters");
  const flowId = place.query.get("workflows");
  const suite = place.query.get("suites");
  const creating = useSignal(false);

  return (
    <>
      <PageHead title="Missions">
        <Button needs="admin" onClick={() => (creating.value = true)}>
          New cluster
        </Button>
        <Button needs="operator" kind="primary" icon="plus" href={newMissionAddress(filters)}>
          New mission
        </Button>
      </PageHead>
      <Sections
        current={
          onClusters ? CLUSTERS : suite !== null ? SUITES : flowId === null ? LIST : WORKFLOWS
        }
        links={[
          [LIST, "All missions"],
          [CLUSTERS, "Clusters"],
          [WORKFLOWS, "Saved workflows"],
          ...(may("viewer everywhere") ? [[SUITES, "Suites"] as [string, string]] : []),
        ]}
      />
      {onClusters ? (
        <Clusters />
      ) : suite !== null ? (
        <Suites id={suite} evalId={place.query.get("eval")} />
      ) : flowId === null ? (
        <MissionList filters={filters} />
      ) : (
        <Flows id={flowId} />
      )}
      {creating.value && (
        <ClusterForm onClose={() => (creating.value = false)} onCreated={() => go(CLUSTERS)} />
      )}
      {place.query.has("new") && (
        <NewMission
          clusterId={filters.cluster}
          agentId={filters.agent}
          flowId={flowId}
          onClose={() => go(LIST + query({ ...filters, workflows: flowId }), { replace: true })}
        />
      )}
    </>
  );
}

export default function Missions({ place }: PageProps) {
  const [id, view, other] = place.parts;

  if (id && view === "replay") return <Replay key={id} id={id} place={place} />;
  if (id && view === "compare") return <Compare key={id} id={id} other={other} />;
  return id ? <MissionView key={id} id={id} place={place} /> : <Overview place={place} />;
}
