import { useSignal } from "@preact/signals";
import { bytes, plural } from "../../core/format";
import { may } from "../../core/rights";
import { Button } from "../../ui/Button";
import { FileButton } from "../../ui/FileButton";
import { Icon } from "../../ui/Icon";
import { Card, Empty, Notice, Time } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";
import { toastError } from "../../ui/toast";
import { Exact, spelled } from "../../ui/Exact";
import { fileRoute } from "../../core/files";
import { download, linkTo, nameOf } from "./files";
import type { Listing, Spot, StoredFile, Subfolder } from "./files";
import { remove } from "./FileView";
import { dropped, failures, progress, upload, type Chosen } from "./upload";

type Row = StoredFile | Subfolder;

interface Props {
  spot: Spot;
  listing: Listing;
  onChanged: () => Promise<void>;
  onMore: () => Promise<void>;
}

function columnsFor({ spot: { cluster }, onChanged }: Props): Column<Row>[] {
  const actions = ({ path }: Row) => (
    <>
      <Button
        kind="quiet"
        icon="download"
        label={`Download ${spelled(nameOf(path))}`}
        onClick={() => download(fileRoute(cluster, path), path)}
      />
      <Button
        needs="operator"
        kind="quiet"
        icon="trash"
        label={`Delete ${spelled(nameOf(path))}`}
        onClick={() => remove({ cluster, path }).then(onChanged)}
      />
    </>
  );
  return [
    {
      title: "Name",
      kind: "main",
      cell: (row) => (
        <a class="workspaces-name" href={linkTo({ cluster, path: row.path })}>
          <Icon name={"files" in row ? "folder" : "file"} />
          <span class="clip">
            <Exact text={nameOf(row.path)} />
          </span>
        </a>
      ),
    },
    {
      title: "Size",
      kind: "number",
      cell: (row) => (
        <span class="muted">{"files" in row ? plural(row.files, "file") : bytes(row.size)}</span>
      ),
    },
    {
      title: "Changed",
      minor: true,
      cell: (row) => "size" in row && row.modified_at && <Time at={row.modified_at} />,
    },
    { title: "Actions", kind: "actions", cell: (row) => "size" in row && actions(row) },
  ];
}

function Failures() {
  if (failures.value.length === 0) return null;
  return (
    <Notice tone="bad">
      <strong>{plural(failures.value.length, "file")} could not be uploaded.</strong>
      <ul class="workspaces-failures">
        {failures.value.map(({ name, why }) => (
          <li key={name}>
            <Exact text={name} />: <Exact text={why} />
          </li>
        ))}
      </ul>
      <Button onClick={() => (failures.value = [])}>Dismiss</Button>
    </Notice>
  );
}

export function Folder(props: Props) {
  const { folders, files, cut } = props.listing;
  const hovered = useSignal(false);
  const send = (chosen: Chosen[]) => upload(props.spot, chosen).then(props.onChanged);

  function onDragOver(event: DragEvent) {
    if (!may("operator") || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    hovered.value = true;
  }
  function onDrop(event: DragEvent) {
    event.preventDefault();
    hovered.value = false;
    dropped(event.dataTransfer!).then(send).catch(toastError);
  }

  const actions = may("operator") && (
    <>
      <span class="muted clip" role="status">
        {progress.value || <span class="workspaces-wide">Drop files or folders here, or</span>}
      </span>
      <FileButton
        kind="primary"
        icon="upload"
        multiple
        onFiles={(picked) => send(picked.map((file) => [file.name, file]))}
      >
        Upload
      </FileButton>
    </>
  );
  const counts = [
    folders.length > 0 && plural(folders.length, "folder"),
    plural(files.length, "file"),
  ];

  return (
    <div
      class={`stack workspaces-drop${hovered.value ? " is-hovered" : ""}`}
      onDragOver={onDragOver}
      onDragLeave={() => (hovered.value = false)}
      onDrop={onDrop}
    >
      <Failures />
      <Card title={counts.filter(Boolean).join(", ")} actions={actions} flush>
        <Table<Row>
          label="Files"
          columns={columnsFor(props)}
          rows={[...folders, ...files]}
          keyOf={(row) => row.path}
          empty={
            <Empty icon="folder" title="No files here yet">
              Upload something for the agents to read. What they write appears here too.
            </Empty>
          }
        />
      </Card>
      {cut === "by us" && <Button onClick={props.onMore}>Show more</Button>}
      {cut === "by the engine" && (
        <Notice tone="warn">
          The engine lists at most 20,000 files below a folder, so some may be missing here.
        </Notice>
      )}
    </div>
  );
}
