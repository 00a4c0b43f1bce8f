/** The Neural Map's answers, and the addresses of its views. */
import { api, path as route, query } from "../../core/api";
import { MISSION_EVENTS } from "../../core/engine";
import { useResource, type Resource } from "../../core/resource";
import { href } from "../../core/tabs";

/** A folder, a file or a symbol. */
export interface Item {
  id: string;
  name: string;
  kind: string;
  path: string;
  language: string | null;
  line?: number;
  used_by: number;
}

export interface Related extends Item {
  at_line: number;
  calls: boolean;
  match: "file" | "import" | "name";
}

export interface Dependent extends Related {
  depth: number;
  via: string;
  by_name: boolean;
}

export interface Totals {
  files: number;
  lines: number;
  symbols: number;
  edges: number;
  edges_by_name: number;
  left_out: { path: string; reason: string }[];
  left_out_total: number;
  notice: string | null;
}

interface Answer {
  version: string;
  unchanged?: true;
  map: Totals;
}

export interface Overview extends Answer {
  nodes: (Item & { lines: number; symbols: number })[];
  links: { source: string; target: string; count: number; by_name: number }[];
  total_nodes: number;
}

export interface Found extends Answer {
  results: Item[];
  total: number;
}

export interface Blast extends Answer {
  targets: Item[];
  total_targets: number;
  dependents: Dependent[];
  total: number;
  direct: number;
  by_name: number;
  files: number;
  unmatched: number;
  goes_deeper: boolean;
  uses: Related[];
}

/** What the page shows. With a depth, that is a blast radius. */
export interface View {
  cluster: string;
  path: string;
  symbol?: string;
  line?: number;
  depth?: number;
  certain?: "true";
}

export const USUAL_DEPTH = 2;

/** Files also change on disk, with no event. */
const FRESHNESS = { on: MISSION_EVENTS, every: 10_000 };

export const linkTo = ({ cluster, ...rest }: View): string => href("map", cluster) + query(rest);

export const isSymbol = (item: Item): boolean => item.kind !== "file" && item.kind !== "folder";

/** A symbol opens as its blast radius, and a folder or a file as its graph. */
export function linkToItem(from: View, item: Item): string {
  const { cluster, certain, depth } = from;
  const symbol = isSymbol(item) && { symbol: item.name, line: item.line };
  return linkTo({
    cluster,
    path: item.path,
    ...(symbol && { ...symbol, depth: depth ?? USUAL_DEPTH, certain }),
  });
}

/** While no file changes, the answer stays the same object, so nothing is drawn again. */
export function useAnswer<T extends Answer>(
  cluster: string,
  ask: string,
  members: Record<string, string | number | undefined>,
): Resource<T> {
  const base = route`/clusters/${cluster}/map` + ask;
  return useResource<T>(
    async (previous) => {
      const answer = await api.get<T>(base + query({ ...members, since: previous?.version }));
      return answer.unchanged && previous ? previous : answer;
    },
    [base + query(members)],
    FRESHNESS,
  );
}
