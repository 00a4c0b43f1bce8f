/** One path: the file that is there, if any, and its previous versions. */
import { api } from "../../core/api";
import { go } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Await, Card, Empty, Notice, Time } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { spelled } from "../../ui/Exact";
import { fileRoute } from "../../core/files";
import { linkTo, nameOf, parentOf, type Spot, type StoredFile } from "./files";
import { restore, useVersions, versionRoute, VersionTable } from "./Versions";
import { Viewer } from "./Viewer";

/** Asks first, and says whether it went ahead. */
export async function remove({ cluster, path }: Spot): Promise<boolean> {
  const name = spelled(nameOf(path));
  const text = "Agents will no longer find it. You can restore it from the previous versions.";

  if (!(await confirm({ title: `Delete ${name}?`, text, action: "Delete" }))) return false;
  await api.delete(fileRoute(cluster, path));
  toast(`Deleted ${name}.`);
  return true;
}

interface Props {
  spot: Spot;
  file?: StoredFile;
  versionId: string | null;
  onChanged: () => Promise<void>;
}

export function FileView({ spot, file, versionId, onChanged }: Props) {
  const { cluster, path } = spot;
  const versions = useVersions(spot);
  const kept = versions.data.value?.data;
  const version = kept?.find(({ id }) => id === versionId);
  const refresh = () => Promise.all([onChanged(), versions.refresh()]);

  async function removeAndLeave() {
    if (await remove(spot)) go(linkTo({ cluster, path: parentOf(path) }));
  }

  function shown() {
    if (version)
      return (
        <Viewer
          route={versionRoute(cluster, version)}
          path={path}
          title={["Previous version, replaced ", <Time at={version.replaced_at} />]}
        >
          {file && <Button href={linkTo(spot)}>Show the current file</Button>}
          <Button
            needs="operator"
            kind="primary"
            onClick={() => restore(cluster, version).then(refresh)}
          >
            Restore this version
          </Button>
        </Viewer>
      );
    if (!file)
      return (
        <Card>
          <Empty icon="search" title="There is nothing at this path">
            {!!kept?.length && "The file was deleted. Its previous versions are below."}
          </Empty>
        </Card>
      );
    return (
      <Viewer
        route={fileRoute(cluster, path)}
        path={path}
        // Times are in whole seconds, so a new version also counts as a change.
        stamp={`${file.size} ${file.modified_at} ${kept?.[0]?.id}`}
        title={file.modified_at ? ["Changed ", <Time at={file.modified_at} />] : "File"}
      >
        <Button needs="operator" kind="danger" icon="trash" onClick={removeAndLeave}>
          Delete
        </Button>
      </Viewer>
    );
  }

  return (
    <>
      {versionId && kept && !version && (
        <Notice tone="warn">That version is no longer kept.</Notice>
      )}
      {(kept || versions.error.value) && shown()}
      <Await from={versions}>
        {({ data }) =>
          data.length > 0 && (
            <Card title="Previous versions" flush>
              <VersionTable
                cluster={cluster}
                versions={data}
                current={versionId ?? ""}
                onRestored={refresh}
              />
            </Card>
          )
        }
      </Await>
    </>
  );
}
