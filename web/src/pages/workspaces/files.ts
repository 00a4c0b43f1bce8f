/** What is at a path of a workspace. The engine lists files recursively; folders are made here. */
import { api, fetchRaw, path as route, query, unlessMissing } from "../../core/api";
import { MISSION_EVENTS } from "../../core/engine";
import { href } from "../../core/tabs";
import type { Page } from "../../core/types";
import { fileRoute, save } from "../../core/files";

export interface Spot {
  cluster: string;
  /** Clean, and empty for the top folder. */
  path: string;
}

export interface StoredFile {
  path: string;
  size: number;
  modified_at: string | null;
}

export interface Subfolder {
  path: string;
  /** At any depth. */
  files: number;
}

export interface Listing {
  folders: Subfolder[];
  files: StoredFile[];
  /** Why there may be more than these. */
  cut?: "by us" | "by the engine";
}

export type Found =
  { kind: "file"; file: StoredFile } | ({ kind: "folder" } & Listing) | { kind: "missing" };

/** Files also change on disk, with no event. */
export const FRESHNESS = { on: MISSION_EVENTS, every: 15_000 };

export const MOST_UPLOAD_BYTES = 256 * 1024 * 1024;

const PER_PAGE = 100;
const MOST_THE_ENGINE_LISTS = 20_000;

export const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
export const parentOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
export const inside = (folder: string, name: string): string =>
  folder ? `${folder}/${name}` : name;

export const linkTo = ({ cluster, path }: Spot): string =>
  href("workspaces", cluster, ...path.split("/").filter(Boolean));

const list = ({ cluster, path }: Spot, page: number, per_page = PER_PAGE) =>
  api.get<Page<StoredFile>>(
    route`/clusters/${cluster}/files` + query({ dir: path, page, per_page }),
  );

export const isFile = async (spot: Spot): Promise<boolean> =>
  (await list(spot, 1, 1).catch(unlessMissing))?.data[0]?.path === spot.path;

/** A subfolder's files come one after another, so the rest of a large one is counted and skipped. */
async function gather(spot: Spot, first: Page<StoredFile>, most: number): Promise<Listing> {
  const folders: Subfolder[] = [];
  const files: StoredFile[] = [];
  const from = inside(spot.path, "").length;

  for (let at = 0; at < first.total;) {
    if (folders.length + files.length >= most) return { folders, files, cut: "by us" };
    const page = at === 0 ? first : await list(spot, Math.floor(at / PER_PAGE) + 1);
    const rows = page.data.slice(at % PER_PAGE);
    let open: Subfolder | undefined;

    for (const row of rows) {
      const slash = row.path.indexOf("/", from);
      const path = slash < 0 ? undefined : row.path.slice(0, slash);
      if (path && path !== folders.at(-1)?.path) folders.push({ path, files: 0 });
      open = path ? folders.at(-1) : undefined;
      if (open) open.files++;
      else files.push(row);
    }
    if (rows.length === 0) break;
    at += rows.length;
    if (open && at < first.total) {
      const { total } = await list({ ...spot, path: open.path }, 1, 1);
      at += Math.max(total - open.files, 0);
      open.files = total;
    }
  }
  return {
    folders,
    files,
    cut: first.total >= MOST_THE_ENGINE_LISTS ? "by the engine" : undefined,
  };
}

/** Of a folder, it reads about `most` entries. */
export async function look(spot: Spot, most: number): Promise<Found> {
  const first = await list(spot, 1).catch(unlessMissing);
  const [file] = first?.data ?? [];

  if (!first) return { kind: "missing" };
  if (file?.path === spot.path) return { kind: "file", file };
  return { kind: "folder", ...(await gather(spot, first, most)) };
}

export async function download(from: string, path: string): Promise<void> {
  save(nameOf(path), await (await fetchRaw(from)).blob());
}

export const putFile = ({ cluster, path }: Spot, file: File) =>
  fetchRaw(fileRoute(cluster, path), {
    method: "PUT",
    headers: { "Content-Type": "application/octet-stream" },
    body: file,
  });
