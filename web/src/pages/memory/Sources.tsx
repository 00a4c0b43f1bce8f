import { useSignal } from "@preact/signals";
import { api, path, query } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { bytes, count, plural } from "../../core/format";
import { useResource } from "../../core/resource";
import { may } from "../../core/rights";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Exact } from "../../ui/Exact";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, Badge, Card, Empty, Notice, Time, type Tone } from "../../ui/parts";
import "./memory.css";
import { scopeChoices, scopeFrom, scopeName, type Scope } from "./scopes";
import { FILE_STATUSES, useWhileSyncing, type FileStatus, type Source } from "./source";
import { SourceFiles } from "./SourceFiles";
import "./sources.css";

function standingOf({ status, files }: Source): [Tone, string] {
  if (status === "syncing") return ["busy", "Syncing"];
  if (status === "error") return ["bad", "Error"];
  return files.failed + files.partial > 0 ? ["warn", "Synced in part"] : ["good", "Synced"];
}

function Progress({ source: { file_count, files, current_file } }: { source: Source }) {
  const done = file_count - files.waiting - files.reading;
  if (!current_file) return <p class="muted">Looking for changes.</p>;
  return (
    <div>
      <progress class="source-progress" aria-label="Files done" value={done} max={file_count} />
      <p class="muted clip">
        {count(done)} of {count(file_count)} done. Reading {current_file}
      </p>
    </div>
  );
}

interface ItemProps {
  source: Source;
  showScope: boolean;
  refresh: () => Promise<void>;
}

function Item({ source, showScope, refresh }: ItemProps) {
  const shown = useSignal<FileStatus | null>(null);
  const [tone, standing] = standingOf(source);
  const route = path`/sources/${source.id}`;
  const statuses = (Object.keys(FILE_STATUSES) as FileStatus[]).filter(
    (status) => status === shown.value || (status !== "reading" && source.files[status] > 0),
  );

  async function remove() {
    const text = `Agents will no longer find the text of ${source.uri}. Its files stay.`;
    if (!(await confirm({ title: "Remove this source?", text, action: "Remove source" }))) return;
    await api.delete(route);
    await refresh();
  }

  return (
    <li class="source">
      <div class="row">
        <strong class="grow source-path">
          <Exact text={source.uri} />
        </strong>
        <Button needs="operator" onClick={() => api.post(`${route}/sync`).then(refresh)}>
          Sync now
        </Button>
        <Button needs="admin" kind="quiet" icon="trash" label="Remove" onClick={remove} />
      </div>
      <div class="row">
        <Badge tone={tone}>{standing}</Badge>
        {showScope && <Badge>{scopeName(source)}</Badge>}
        <small class="muted">
          {plural(source.file_count, "file")}, {bytes(source.total_bytes)},{" "}
          {plural(source.passages, "passage")}.
          {source.last_sync_at && (
            <>
              {" "}
              Last synced <Time at={source.last_sync_at} />.
            </>
          )}
        </small>
      </div>
      {source.status === "syncing" && <Progress source={source} />}
      {source.status === "error" && <Notice tone="warn">{source.error}</Notice>}
      {statuses.length > 0 && (
        <div class="row">
          {statuses.map((status) => (
            <Button
              key={status}
              pressed={shown.value === status}
              onClick={() => (shown.value = shown.value === status ? null : status)}
            >
              {count(source.files[status])} {FILE_STATUSES[status].label.toLowerCase()}
            </Button>
          ))}
        </div>
      )}
      {shown.value && <SourceFiles key={shown.value} source={source} status={shown.value} />}
    </li>
  );
}

function NewSource({ of, onAdded }: { of?: Scope; onAdded: () => Promise<void> }) {
  const added = useSignal(0);
  const settings = useResource(() =>
    api.get<{ roots: string[]; interval_mins: number }>("/sources/settings"),
  ).data.value;
  const roots = settings?.roots.slice(1) ?? [];
  const outside = roots.length
    ? `a full path under ${roots.join(" or ")}`
    : "a full path, once TADPOLE_SOURCE_ROOTS allows it";

  async function add(values: Values) {
    await api.post("/sources", {
      uri: values.text("uri"),
      ...(of ?? scopeFrom(values.text("scope"))),
    });
    added.value++;
    await onAdded();
  }

  return (
    <Form key={added.value} action="Add source" onSubmit={add}>
      <Field
        name="uri"
        label="Folder"
        placeholder="cl-command/policies"
        hint={
          settings &&
          `A cluster's id and a folder of its workspace, or ${outside}. It is synced every ${plural(settings.interval_mins, "minute")}.`
        }
      />
      {!of && <Field name="scope" label="Whose memory" options={scopeChoices()} />}
    </Form>
  );
}

/** One scope's sources, or all of them, and a form to add one. */
export function Sources({ of }: { of?: Scope }) {
  const route = "/sources" + query({ ...of });
  const sources = useResource(() => api.get<Source[]>(route), [route], {
    on: [CHANGED, "agent:update"],
    every: 15_000,
  });
  useWhileSyncing(sources);

  return (
    <>
      {may("admin") && <NewSource of={of} onAdded={sources.refresh} />}
      <Await from={sources}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon="folder" title="No sources yet">
              Add a folder, and its documents can be searched.
            </Empty>
          ) : (
            <ul class="memory-list" aria-label="Sources">
              {all.map((source) => (
                <Item key={source.id} source={source} showScope={!of} refresh={sources.refresh} />
              ))}
            </ul>
          )
        }
      </Await>
    </>
  );
}

export const AllSources = () => (
  <Card>
    <Sources />
  </Card>
);
