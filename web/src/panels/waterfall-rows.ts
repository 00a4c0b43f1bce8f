import type { Journal, RunLog, Span, StepTry, ToolCall } from "../pages/missions/journal";

export interface Row {
  kind: "run" | "model" | "tool";
  name: string;
  level: number;
  span: Span;
  runId: number;
}

const runsOf = (tries: StepTry[]): number[] => tries.flatMap(({ run }) => run ?? []);

/** A run, then each of its model calls and tools, with a child run under the tool that began it. */
export function rowsOf(journal: Journal, runsOnly: boolean): Row[] {
  const rows: Row[] = [];

  function add({ id: runId, name, span, steps, onlyCall, tries }: RunLog, level: number): void {
    function addTool(tool: ToolCall): void {
      if (!runsOnly)
        rows.push({ kind: "tool", name: tool.name, level: level + 1, span: tool, runId });
      for (const child of [...tool.children, ...runsOf(tool.tries)])
        add(journal.run(child), level + (runsOnly ? 1 : 2));
    }

    if (!span) return;
    rows.push({ kind: "run", name, level, span, runId });
    for (const child of runsOf(tries)) add(journal.run(child), level + 1);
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
