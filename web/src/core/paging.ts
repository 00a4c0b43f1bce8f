import type { Page } from "./types";

/** One page of rows that are all here already. Past the end, it is the last. */
export function paged<T>(rows: T[], wanted: number, per_page: number): Page<T> {
  const total_pages = Math.ceil(rows.length / per_page);
  const page = Math.max(1, Math.min(wanted, total_pages));
  const data = rows.slice((page - 1) * per_page, page * per_page);

  return { data, page, per_page, total: rows.length, total_pages };
}
