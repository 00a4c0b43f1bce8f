import type { Signal } from "@preact/signals";
import { ApiError } from "../../core/api";
import { FileButton } from "../../ui/FileButton";
import { isFile, MOST_UPLOAD_BYTES, putFile } from "../workspaces/files";
import { ChosenFiles } from "./ChosenFiles";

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
  await putFile({ cluster, path }, file);
  placed.set(file, { cluster, path });
  return path;
}

/** Puts the files in the cluster's workspace, and gives a task's `context_files`. */
export async function attach(cluster: string | null, files: File[]): Promise<string[] | undefined> {
  const large = files.find(({ size }) => size > MOST_UPLOAD_BYTES);
  const paths: string[] = [];

  if (files.length === 0) return undefined;
  if (large) throw new ApiError(`${large.name} is over 256 MB, the most that a file can be.`);
  if (!cluster) throw new ApiError("Choose a cluster to hold the files.", 422, "cluster_id");
  for (const file of files) paths.push(await place(cluster, file));
  return paths;
}

export function AttachmentsField({ files }: { files: Signal<File[]> }) {
  return (
    <div class="pictures-field">
      <div class="row">
        <FileButton
          icon="file"
          multiple
          onFiles={(more) => (files.value = [...files.value, ...more])}
        >
          Attach files
        </FileButton>
        <span class="field-hint grow">Documents and spreadsheets go to the workspace.</span>
      </div>
      <ChosenFiles files={files} label="Attachments" class="attachments">
        {(file) => <span class="clip">{file.name}</span>}
      </ChosenFiles>
    </div>
  );
}
