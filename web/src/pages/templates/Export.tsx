/** Downloads a cluster as a template. It first says what that would hold, and what it would not. */
import { useSignal } from "@preact/signals";
import { api, fetchRaw, path } from "../../core/api";
import { clusters } from "../../core/engine";
import { save } from "../../core/files";
import { bytes, plural } from "../../core/format";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Check, Field, Form, type Values } from "../../ui/Form";
import { Await } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { Sentences } from "./Contents";

interface File {
  path: string;
  size: number;
}

interface Exported {
  folder: string;
  files: File[];
  left_out: string[];
}

const MOST_OFFERED = 200;

function Choices({ id, onClose }: { id: string; onClose: () => void }) {
  const route = path`/clusters/${id}/export`;
  const isPrivate = clusters.data.value?.find((cluster) => cluster.id === id)?.private;
  const chosen = useSignal({ knowledge: !isPrivate, samples: [] as string[] });
  const files = useResource(() => api.all<File>(path`/clusters/${id}/files`)).data.value ?? [];
  const outline = useResource(() =>
    api.post<Exported>(route, { ...chosen.peek(), format: "outline" }),
  );

  function choose({ currentTarget }: Event) {
    const form = new FormData((currentTarget as Element).closest("form")!);
    chosen.value = {
      knowledge: form.has("knowledge"),
      samples: form.getAll("samples").map(String),
    };
    outline.invalidate();
  }

  async function download(values: Values) {
    const body = { ...chosen.value, version: values.text("version") || undefined, format: "tar" };
    const response = await fetchRaw(route, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
    save(`${id}.tar`, await response.blob());
    toast("The template is downloaded. Unpack it, and install its folder on any engine.");
    onClose();
  }

  return (
    <Form
      onSubmit={download}
      action="Download"
      buttons={
        <Button kind="quiet" href={href("docs", "templates", "exporting")}>
          About exports
        </Button>
      }
    >
      <p>
        Its agents, with their procedures, scripts, MCP servers and schedules. Stored keys and
        secrets never go with it. Read it before you share it.
      </p>
      <Field name="version" label="Version" placeholder="Optional, such as 1.1.0" />
      <div class="stack" onChange={choose}>
        <Check
          name="knowledge"
          label="Include the cluster's notes"
          hint="Those in its memory, which agents may have written."
          checked={!isPrivate}
        />
        {files.length > 0 && (
          <details class="template-part">
            <summary>Files to include as samples</summary>
            {files.slice(0, MOST_OFFERED).map((file) => (
              <Check key={file.path} name="samples" value={file.path} label={file.path} />
            ))}
            {files.length > MOST_OFFERED && (
              <small class="muted">To include others, use tadpole export --sample.</small>
            )}
          </details>
        )}
      </div>
      <Await from={outline}>
        {({ files, left_out }) => (
          <div class="template-contents">
            <details class="template-part">
              <summary>
                {plural(files.length, "file")},{" "}
                {bytes(files.reduce((total, { size }) => total + size, 0))}
              </summary>
              <ul aria-label="Files of the template">
                {files.map(({ path }) => (
                  <li key={path}>{path}</li>
                ))}
              </ul>
            </details>
            <Sentences title="Left out" of={left_out} />
          </div>
        )}
      </Await>
    </Form>
  );
}

/** With no `clusterId`, it asks for one. */
export function Export({ clusterId, onClose }: { clusterId?: string; onClose: () => void }) {
  const picked = useSignal(clusterId);
  const teams = clusters.data.value?.filter(({ members }) => members.length > 0) ?? [];
  const id = picked.value ?? teams[0]?.id;

  return (
    <Dialog title="Export as a template" onClose={onClose}>
      {!clusterId && id && (
        <Field
          name="cluster"
          label="Cluster"
          options={teams.map(({ id, name }) => [id, name] as const)}
          onInput={(chosen) => (picked.value = chosen)}
        />
      )}
      {id ? <Choices key={id} id={id} onClose={onClose} /> : <p>No cluster has any agents.</p>}
    </Dialog>
  );
}
