import { useRef } from "preact/hooks";
import { api, path as route } from "../../core/api";
import { clusters } from "../../core/engine";
import { useResource } from "../../core/resource";
import { href, type Place } from "../../core/tabs";
import type { Cluster } from "../../core/types";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { Await, Empty, PageHead, Sections } from "../../ui/parts";
import { cleanPath } from "../../core/files";
import { FRESHNESS, linkTo, look, type Spot } from "./files";
import { FileView } from "./FileView";
import { Folder } from "./Folder";
import { History } from "./Versions";
import { ClusterPicker, Crumbs } from "./Whereabouts";
import "./workspaces.css";

const ENTRIES_AT_ONCE = 300;

function Browser({ spot, versionId }: { spot: Spot; versionId: string | null }) {
  const most = useRef(ENTRIES_AT_ONCE);
  const found = useResource(() => look(spot, most.current), [], FRESHNESS);

  function showMore() {
    most.current *= 2;
    return found.refresh();
  }
  return (
    <Await from={found}>
      {(here) =>
        here.kind === "folder" && !(versionId && spot.path) ? (
          <Folder spot={spot} listing={here} onChanged={found.refresh} onMore={showMore} />
        ) : (
          <FileView
            spot={spot}
            file={here.kind === "file" ? here.file : undefined}
            versionId={versionId}
            onChanged={found.refresh}
          />
        )
      }
    </Await>
  );
}

function Workspace({ cluster, place }: { cluster: Cluster; place: Place }) {
  const path = cleanPath(place.parts.slice(1).join("/"));
  const top = href("workspaces", cluster.id);
  const history = place.query.has("versions");

  function browser() {
    if (path === null) return <Empty icon="alert" title="That path is outside the workspace" />;
    const spot = { cluster: cluster.id, path };
    return (
      <>
        {path && <Crumbs cluster={cluster} path={path} linkTo={linkTo} />}
        <Browser key={linkTo(spot)} spot={spot} versionId={place.query.get("version")} />
      </>
    );
  }
  return (
    <>
      <Sections
        current={history ? `${top}?versions` : top}
        links={[
          [top, "Files"],
          [`${top}?versions`, "Previous versions"],
        ]}
      />
      {history ? <History key={cluster.id} cluster={cluster.id} /> : browser()}
    </>
  );
}

export default function Workspaces({ place }: PageProps) {
  const listed = clusters.data.value ?? [];
  const [id] = place.parts;
  // The copies that cases and evals work with are in no list.
  const isCopy = id?.startsWith("copy-") && !listed.some((one) => one.id === id);
  const copy = useResource(
    async () => (isCopy ? [await api.get<Cluster>(route`/clusters/${id!}`)] : []),
    [id, isCopy],
  );
  const all = [...listed, ...(copy.data.value ?? [])];
  const cluster = id ? all.find((one) => one.id === id) : all[0];

  return (
    <>
      <PageHead title="Workspaces">
        <ClusterPicker page="workspaces" all={all} chosen={cluster} />
      </PageHead>
      <Await from={isCopy && !copy.error.value ? copy : clusters}>
        {() =>
          cluster ? (
            <Workspace cluster={cluster} place={place} />
          ) : (
            <Empty icon="folder" title={id ? "There is no such cluster" : "There are no clusters"}>
              Each cluster has a folder that its agents share.
              <Button href={href("missions")}>Go to Missions</Button>
            </Empty>
          )
        }
      </Await>
    </>
  );
}
