import type { Journal, RunLog, Span, ToolCall } from "../pages/missions/journal";

export interface Row {
  kind: "run" | "model" | "tool";
  name: string;
  level: number;
  span: Span;
  runId: number;
}

/** A run, then each of its model calls and tools, with a child run under the tool that began it. */
export function rowsOf(journal: Journal, runsOnly: boolean): Row[] {
  const rows: Row[] = [];

  function add({ id: runId, name, span, steps, onlyCall }: RunLog, level: number): void {
    function addTool(tool: ToolCall): void {
      if (!runsOnly)
        rows.push({ kind: "tool", name: tool.name, level: level + 1, span: tool, runId });
      for (const child of tool.children) add(journal.run(child), level + (runsOnly ? 1 : 2));
    }

    if (!span) return;
    rows.push({ kind: "run", name, level, span, runId });
    if (onlyCall) addTool(onlyCall);
    for (const step of steps) {
      if (step.kind !== "model") continue;
      if (!runsOnly)
        rows.push({ kind: "model", name: step.model, level: level + 1, span: step, runId });
      step.tools.forEach(addTool);
    }
  }
  if (journal.root) add(journal.root, 0);
  return rows;
}
