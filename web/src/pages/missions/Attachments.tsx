import type { Signal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { ApiError, fetchRaw } from "../../core/api";
import { fileRoute } from "../../core/files";
import { Button } from "../../ui/Button";
import { isFile } from "../workspaces/files";

const MOST_BYTES = 256 * 1024 * 1024;

/** Where each file went, so that a form which is sent again uploads nothing twice. */
const placed = new WeakMap<File, { cluster: string; path: string }>();

/** Never one that is taken: another mission may be reading that file. */
async function freePath(cluster: string, name: string): Promise<string> {
  for (let number = 1; ; number++) {
    const numbered = number === 1 ? name : name.replace(/(?<=.)(\.[^.]*)?$/, `-${number}$&`);
    const path = `attachments/${numbered}`;
    if (!(await isFile({ cluster, path }))) return path;
  }
}

async function place(cluster: string, file: File): Promise<string> {
  const earlier = placed.get(file);
  if (earlier?.cluster === cluster) return earlier.path;

  const path = await freePath(cluster, file.name);
  await fetchRaw(fileRoute(cluster, path), {
    method: "PUT",
    headers: { "Content-Type": "application/octet-stream" },
    body: file,
  });
  placed.set(file, { cluster, path });
  return path;
}

/** Puts the files in the cluster's workspace, and gives a task's `context_files`. */
export async function attach(cluster: string | null, files: File[]): Promise<string[] | undefined> {
  const large = files.find(({ size }) => size > MOST_BYTES);
  const paths: string[] = [];

  if (files.length === 0) return undefined;
  if (large) throw new ApiError(`${large.name} is over 256 MB, the most that a file can be.`);
  if (!cluster) throw new ApiError("Choose a cluster to hold the files.", 422, "cluster_id");
  for (const file of files) paths.push(await place(cluster, file));
  return paths;
}

export function AttachmentsField({ files }: { files: Signal<File[]> }) {
  const input = useRef<HTMLInputElement>(null);

  return (
    <div class="pictures-field">
      <input
        ref={input}
        type="file"
        hidden
        multiple
        onChange={({ currentTarget }) => {
          files.value = [...files.value, ...(currentTarget.files ?? [])];
          currentTarget.value = "";
        }}
      />
      <div class="row">
        <Button icon="file" onClick={() => input.current!.click()}>
          Attach files
        </Button>
        <span class="field-hint grow">Documents and spreadsheets go to the workspace.</span>
      </div>
      {files.value.length > 0 && (
        <ul class="row attachments" aria-label="Attachments">
          {files.value.map((file) => (
            <li key={file}>
              <span class="clip">{file.name}</span>
              <Button
                icon="close"
                label={`Remove ${file.name}`}
                onClick={() => (files.value = files.value.filter((other) => other !== file))}
              />
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
