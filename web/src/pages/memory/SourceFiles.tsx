import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { api, path, query } from "../../core/api";
import { bytes, plural } from "../../core/format";
import { useResource } from "../../core/resource";
import type { Page } from "../../core/types";
import { Exact } from "../../ui/Exact";
import { Await, Badge, Pager } from "../../ui/parts";
import { FILE_STATUSES, type FileStatus, type Source } from "./source";

interface SourceFile {
  path: string;
  size: number;
  status: FileStatus;
  passages: number;
  detail: string | null;
}

function Item({ file }: { file: SourceFile }) {
  const { label, tone } = FILE_STATUSES[file.status];
  return (
    <li>
      <div class="row">
        <Badge tone={tone}>{label}</Badge>
        <span class="grow source-path">
          <Exact text={file.path} />
        </span>
        <small class="muted">
          {bytes(file.size)}
          {file.passages > 0 && `, ${plural(file.passages, "passage")}`}
        </small>
      </div>
      {file.detail && <p class="muted source-path">{file.detail}</p>}
    </li>
  );
}

/** Its files of one status. They are fetched again whenever the source is. */
export function SourceFiles({ source, status }: { source: Source; status: FileStatus }) {
  const page = useSignal(1);
  const files = useResource(
    () =>
      api.get<Page<SourceFile>>(
        path`/sources/${source.id}/files` + query({ status, page: page.value, per_page: 25 }),
      ),
    [source.id, status, page.value],
  );
  useEffect(() => files.invalidate(), [source]);

  return (
    <Await from={files}>
      {(found) => (
        <>
          <ul class="source-files" aria-label="Files">
            {found.data.map((file) => (
              <Item key={file.path} file={file} />
            ))}
          </ul>
          {found.data.length === 0 && <p class="muted">No such files.</p>}
          <Pager of={found} onPage={(to) => (page.value = to)} />
        </>
      )}
    </Await>
  );
}
