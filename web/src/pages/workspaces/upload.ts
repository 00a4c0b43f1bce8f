import { signal } from "@preact/signals";
import { ApiError, asApiError } from "../../core/api";
import { plural } from "../../core/format";
import { confirm } from "../../ui/Dialog";
import { toast } from "../../ui/toast";
import { spelled } from "../../ui/Exact";
import { inside, isFile, MOST_UPLOAD_BYTES, putFile, type Spot } from "./files";

/** A file, and its path below the folder that it goes to. */
export type Chosen = [name: string, file: File];

interface Job extends Spot {
  name: string;
  file: File;
}

const MOST_NAMED = 5;

/** These outlast the folder's view, as the uploads do. */
export const progress = signal("");
export const failures = signal<{ name: string; why: string }[]>([]);

async function walk(entry: FileSystemEntry): Promise<Chosen[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Chosen[] = [];
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (some.length === 0) return found;
    found.push(...(await Promise.all(some.map(walk))).flat());
  }
}

/** The files of a drop, those in folders included. */
export async function dropped({ items }: DataTransfer): Promise<Chosen[]> {
  const lists = [...items].map((item): Chosen[] | Promise<Chosen[]> => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? walk(entry) : file ? [[file.name, file]] : [];
  });
  return (await Promise.all(lists)).flat();
}

/** One at a time. A failure is noted, and stops only its own file. Returns those that passed. */
async function each(jobs: Job[], verb: string, work: (job: Job) => Promise<unknown>) {
  const passed: Job[] = [];
  for (const [at, job] of jobs.entries()) {
    progress.value = `${verb} ${spelled(job.name)} (${at + 1} of ${jobs.length})`;
    try {
      await work(job);
      passed.push(job);
    } catch (failure) {
      failures.value = [...failures.value, { name: job.name, why: asApiError(failure).message }];
    }
  }
  progress.value = "";
  return passed;
}

function mayReplace(taken: Job[]): Promise<boolean> {
  const names = taken.slice(0, MOST_NAMED).map((job) => spelled(job.name));
  const more = taken.length > MOST_NAMED ? ` and ${taken.length - MOST_NAMED} more` : "";
  return confirm({
    title: `Replace ${plural(taken.length, "file")}?`,
    text: `Already here: ${names.join(", ")}${more}. What is replaced is kept as a previous version. If you go back, only new files are uploaded.`,
    action: "Replace",
  });
}

export async function upload({ cluster, path }: Spot, chosen: Chosen[]): Promise<void> {
  const all = chosen.map(([name, file]) => ({ cluster, path: inside(path, name), name, file }));
  const taken = new Set<Job>();

  if (progress.value) return toast("Wait until the present upload has ended.", "warn");
  failures.value = [];
  let jobs = await each(all, "Checking", async (job) => {
    if (job.file.size > MOST_UPLOAD_BYTES) throw new ApiError("A file can be at most 256 MB.");
    if (await isFile(job)) taken.add(job);
  });
  if (taken.size > 0 && !(await mayReplace([...taken])))
    jobs = jobs.filter((job) => !taken.has(job));

  const sent = await each(jobs, "Uploading", (job) => putFile(job, job.file));
  if (sent.length > 0) toast(`Uploaded ${plural(sent.length, "file")}.`);
}
