/** What the map's views share. */
import type { ComponentChildren } from "preact";
import { count, plural } from "../../core/format";
import { Exact } from "../../ui/Exact";
import { Badge, Notice } from "../../ui/parts";
import { isSymbol, linkToItem, type Item, type Totals, type View } from "./map";

interface RowProps {
  view: View;
  item: Item;
  note?: ComponentChildren;
  /** The line to name, if not the one that defines it. */
  line?: number;
  byName?: boolean;
}

export function Row({ view, item, note, line = item.line, byName }: RowProps) {
  return (
    <li>
      <a href={linkToItem(view, item)}>
        <span class="mono">
          <Exact text={item.kind === "folder" ? `${item.name}/` : item.name} />
        </span>{" "}
        {byName && (
          <Badge tone="warn" title="No import shows that this symbol is the one meant.">
            By name only
          </Badge>
        )}
        <small class="muted">
          {note ?? (
            <>
              {item.kind} ·{" "}
              <Exact text={isSymbol(item) || line !== 1 ? `${item.path}:${line}` : item.path} />
            </>
          )}
        </small>
      </a>
    </li>
  );
}

export function Coverage({ map }: { map: Totals }) {
  return (
    <div class="stack map-coverage">
      <p class="muted">
        {plural(map.files, "file")}, {plural(map.lines, "line")}, {plural(map.symbols, "symbol")}{" "}
        and {plural(map.edges, "edge")}, of which {count(map.edges_by_name)} matched by name only.
      </p>
      {map.notice && <Notice tone="warn">{map.notice}</Notice>}
      {map.left_out_total > 0 && (
        <details>
          <summary>{plural(map.left_out_total, "file")} left out</summary>
          <ul>
            {map.left_out.map(({ path, reason }) => (
              <li key={path}>
                <Exact text={path} />: {reason}
              </li>
            ))}
          </ul>
        </details>
      )}
    </div>
  );
}
