/** The cluster and the path, for the pages that show a workspace. */
import { go, href } from "../../core/tabs";
import type { Cluster } from "../../core/types";
import { Exact } from "../../ui/Exact";
import "./whereabouts.css";

interface PickerProps {
  /** The page whose address takes the chosen id. */
  page: string;
  all: Cluster[];
  chosen?: Cluster;
}

export function ClusterPicker({ page, all, chosen }: PickerProps) {
  if (all.length === 0) return null;

  return (
    <select
      class="input cluster-picker"
      aria-label="Cluster"
      value={chosen?.id ?? ""}
      onChange={(event) => go(href(page, event.currentTarget.value))}
    >
      {!chosen && <option value="">Choose a cluster</option>}
      {all.map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ))}
    </select>
  );
}

interface CrumbsProps {
  cluster: Cluster;
  path: string;
  linkTo: (spot: { cluster: string; path: string }) => string;
  /** A view of the path, named after it. */
  view?: string;
}

export function Crumbs({ cluster, path, linkTo, view }: CrumbsProps) {
  const names = path.split("/").filter(Boolean);

  return (
    <nav class="path-crumbs" aria-label="Path">
      {[cluster.name, ...names].map((name, depth) => (
        <a
          key={depth}
          href={linkTo({ cluster: cluster.id, path: names.slice(0, depth).join("/") })}
          aria-current={depth === names.length && !view ? "location" : undefined}
        >
          <Exact text={name} />
        </a>
      ))}
      {view && <span aria-current="location">{view}</span>}
    </nav>
  );
}
