import type { ComponentChildren } from "preact";

export interface Column<T> {
  title: string;
  cell: (row: T) => ComponentChildren;
  /** main takes the spare width and is cut to one line; number is right-aligned; actions has no
   * visible title. */
  kind?: "main" | "number" | "actions";
  /** Left out where there is little room. */
  minor?: boolean;
}

interface Props<T> {
  label: string;
  columns: Column<T>[];
  rows: readonly T[];
  keyOf: (row: T) => string | number;
  /** Shown instead when there are no rows. */
  empty: ComponentChildren;
}

const classOf = <T,>({ kind, minor }: Column<T>) =>
  `${kind ? `is-${kind}` : ""} ${minor ? "is-minor" : ""}`;

export function Table<T>({ label, columns, rows, keyOf, empty }: Props<T>) {
  if (rows.length === 0) return <>{empty}</>;
  return (
    <div class="table" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} scope="col" class={classOf(column)}>
                <span class={column.kind === "actions" ? "unseen" : undefined}>{column.title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map((column) => (
                <td key={column.title} class={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
