/** Saved workflows, between the API and the editor of plans. */
import { api } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { useResource } from "../../core/resource";
import { columnsOf } from "./layout";
import { stepsIn, type Written } from "./steps";

export const FLOWS = "/continuity/workflows";

export interface Flow {
  id: string;
  name: string;
  description: string | null;
  enabled: boolean;
  steps: { config?: unknown }[];
  /** The same steps as a plan's, with all their dependencies. */
  graph: unknown[];
}

export const useFlows = () =>
  useResource(async () => (await api.get<{ workflows: Flow[] }>(FLOWS)).workflows, [], {
    on: [CHANGED],
  });

export const stepsOfFlow = ({ graph, steps }: Flow): Written[] =>
  graph.length ? stepsIn(graph).map((step, at) => ({ ...step, config: steps[at]?.config })) : [];

/** `step_order` says the same as `depends_on`, as nearly as it can, for programs that read only it. */
export function flowSteps(steps: Written[]): object[] {
  const columns = columnsOf(steps);
  return steps.map(({ id, agent, task, ...rest }, at) => ({
    ...rest,
    name: id,
    agent_id: agent,
    prompt_template: task,
    step_order: columns[at]! + 1,
  }));
}
