/** What overwritten and deleted files held. */
import { useSignal } from "@preact/signals";
import { api, path as route, query } from "../../core/api";
import { bytes } from "../../core/format";
import { useResource } from "../../core/resource";
import { go } from "../../core/tabs";
import type { Page } from "../../core/types";
import { Button } from "../../ui/Button";
import { Await, Badge, Card, Empty, Pager, Time } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";
import { toast } from "../../ui/toast";
import { Exact, spelled } from "../../ui/Exact";
import { FRESHNESS, linkTo, type Spot } from "./files";

export interface Version {
  id: string;
  path: string;
  size: number;
  replaced_at: string;
  deleted: boolean;
}

export const versionRoute = (cluster: string, { id }: Version): string =>
  route`/clusters/${cluster}/versions/${id}`;

/** Of one file, or with no path of the whole workspace. */
export function useVersions({ cluster, path }: Spot, page = 1) {
  const address = route`/clusters/${cluster}/versions` + query({ path, page });
  return useResource(() => api.get<Page<Version>>(address), [address], FRESHNESS);
}

/** It needs no confirmation: what it displaces is kept too. */
export async function restore(cluster: string, version: Version): Promise<void> {
  await api.post(`${versionRoute(cluster, version)}/restore`);
  toast(`Restored ${spelled(version.path)}.`);
  go(linkTo({ cluster, path: version.path }));
}

interface TableProps {
  cluster: string;
  versions: Version[];
  /** The version on show, if these are all of one file. */
  current?: string;
  onRestored: () => Promise<unknown>;
}

export function VersionTable({ cluster, versions, current, onRestored }: TableProps) {
  const linkOf = ({ path, id }: Version) => linkTo({ cluster, path }) + query({ version: id });
  const file: Column<Version> = {
    title: "File",
    kind: "main",
    cell: (version) => (
      <>
        {version.deleted && <Badge tone="warn">Deleted</Badge>}{" "}
        <a href={linkOf(version)}>
          <Exact text={version.path} />
        </a>
      </>
    ),
  };
  const moment: Column<Version> = {
    title: "Replaced",
    kind: "main",
    cell: (version) => (
      <>
        <a href={linkOf(version)}>{new Date(version.replaced_at).toLocaleString()}</a>{" "}
        {version.id === current && <Badge tone="busy">Shown</Badge>}
      </>
    ),
  };
  const age: Column<Version> = {
    title: "Replaced",
    cell: (version) => <Time at={version.replaced_at} />,
  };
  const columns: Column<Version>[] = [
    ...(current === undefined ? [file, age] : [moment]),
    { title: "Size", kind: "number", minor: true, cell: (version) => bytes(version.size) },
    {
      title: "Actions",
      kind: "actions",
      cell: (version) => (
        <>
          {current !== undefined && (
            <span class="workspaces-wide">
              <Button kind="quiet" href={linkOf(version)}>
                Preview
              </Button>
            </span>
          )}
          <Button
            needs="operator"
            kind="quiet"
            icon="history"
            onClick={() => restore(cluster, version).then(onRestored)}
          >
            Restore
          </Button>
        </>
      ),
    },
  ];

  return (
    <Table
      label="Previous versions"
      columns={columns}
      rows={versions}
      keyOf={(version) => version.id}
      empty={
        <Empty title="No previous versions">
          What a file held is kept here when it is overwritten or deleted.
        </Empty>
      }
    />
  );
}

export function History({ cluster }: { cluster: string }) {
  const page = useSignal(1);
  const versions = useVersions({ cluster, path: "" }, page.value);
  return (
    <Card flush>
      <Await from={versions}>
        {(found) => (
          <>
            <VersionTable cluster={cluster} versions={found.data} onRestored={versions.refresh} />
            <Pager of={found} onPage={(to) => (page.value = to)} />
          </>
        )}
      </Await>
    </Card>
  );
}
