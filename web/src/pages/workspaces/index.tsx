import { useRef } from "preact/hooks";
import { api, path as route } from "../../core/api";
import { clusters } from "../../core/engine";
import { useResource } from "../../core/resource";
import { go, href, type Place } from "../../core/tabs";
import type { Cluster } from "../../core/types";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { Await, Empty, PageHead, Sections } from "../../ui/parts";
import { Exact } from "../../ui/Exact";
import { cleanPath } from "../../core/files";
import { FRESHNESS, linkTo, look, type Spot } from "./files";
import { FileView } from "./FileView";
import { Folder } from "./Folder";
import { History } from "./Versions";
import "./workspaces.css";

const ENTRIES_AT_ONCE = 300;

function Crumbs({ cluster, path }: { cluster: Cluster; path: string }) {
  const names = path.split("/").filter(Boolean);
  return (
    <nav class="workspaces-crumbs" aria-label="Path">
      {[cluster.name, ...names].map((name, depth) => (
        <a
          key={depth}
          href={linkTo({ cluster: cluster.id, path: names.slice(0, depth).join("/") })}
          aria-current={depth === names.length ? "location" : undefined}
        >
          <Exact text={name} />
        </a>
      ))}
    </nav>
  );
}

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
        {path && <Crumbs cluster={cluster} path={path} />}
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
        {all.length > 0 && (
          <select
            class="input workspaces-cluster"
            aria-label="Cluster"
            value={cluster?.id ?? ""}
            onChange={(event) => go(href("workspaces", event.currentTarget.value))}
          >
            {!cluster && <option value="">Choose a cluster</option>}
            {all.map((one) => (
              <option key={one.id} value={one.id}>
                {one.name}
              </option>
            ))}
          </select>
        )}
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
