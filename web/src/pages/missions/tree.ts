import type { Run } from "../../core/types";

export interface Branch {
  run: Run;
  level: number;
  children: Branch[];
}

/** The engine lists parents before their children. */
export function treeOf(runs: Run[]): Branch[] {
  const byId = new Map<number | null, Branch>();
  const roots: Branch[] = [];

  for (const run of runs) {
    const parent = byId.get(run.parent_id);
    const branch = { run, level: parent ? parent.level + 1 : 0, children: [] };
    byId.set(run.id, branch);
    (parent?.children ?? roots).push(branch);
  }
  return roots;
}

/** From the first run down to this one. */
export function lineageOf(run: Run, runs: Run[]): Run[] {
  const parent = runs.find(({ id }) => id === run.parent_id);
  return parent ? [...lineageOf(parent, runs), run] : [run];
}

/** One agent may do every step of a plan, so a step's run goes by its step. */
export const runName = (run: Run): string => run.step_label ?? run.agent_name;
