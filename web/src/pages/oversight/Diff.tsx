import { useSignal } from "@preact/signals";
import { structuredPatch } from "diff";
import { plural } from "../../core/format";
import { Button } from "../../ui/Button";
import { Exact } from "../../ui/Exact";

export interface Row {
  kind: "same" | "added" | "removed" | "note";
  number?: number;
  text: string;
}

const MOST_MS = 250;
const MOST_EDITS = 4000;
const ROWS_AT_ONCE = 400;

/** Undefined if the two differ too much to compare quickly. */
export function compare(before: string, after: string): Row[] | undefined {
  const limits = { context: 3, timeout: MOST_MS, maxEditLength: MOST_EDITS };
  return structuredPatch("", "", before, after, "", "", limits)?.hunks.flatMap((hunk) => {
    let { oldStart, newStart } = hunk;
    const rows = hunk.lines.map((line): Row => {
      const text = line.slice(1);
      if (line[0] === "+") return { kind: "added", number: newStart++, text };
      if (line[0] === "-") return { kind: "removed", number: oldStart++, text };
      if (line[0] === "\\") return { kind: "note", text: "No line break at the end" };
      oldStart++;
      return { kind: "same", number: newStart++, text };
    });
    return hunk.newStart > 1 ? [{ kind: "note" as const, text: "⋯" }, ...rows] : rows;
  });
}

function Line({ kind, number, text }: Row) {
  const Text = kind === "added" ? "ins" : kind === "removed" ? "del" : "span";
  return (
    <div class={`diff-row is-${kind}`}>
      <span aria-hidden="true">{number}</span>
      <span>{kind === "added" ? "+" : kind === "removed" ? "−" : ""}</span>
      <Text>
        <Exact text={text} />
      </Text>
    </div>
  );
}

export function Diff({ rows }: { rows: Row[] }) {
  const shown = useSignal(ROWS_AT_ONCE);
  const left = rows.length - shown.value;
  return (
    <>
      <div class="diff exact-block" role="group" aria-label="Changes" tabIndex={0}>
        {rows.slice(0, shown.value).map((row) => (
          <Line {...row} />
        ))}
      </div>
      {left > 0 && (
        <Button onClick={() => (shown.value *= 4)}>Show more ({plural(left, "line")} left)</Button>
      )}
    </>
  );
}
