/** How a new mission goes about its goal: a mode, or steps that come with it. */
import { useSignal } from "@preact/signals";
import { ApiError } from "../../core/api";
import { firstSlot, slotsOf } from "../../core/slots";
import type { Agent } from "../../core/types";
import { Check, Field, type Values } from "../../ui/Form";
import { lazy } from "../../ui/lazy";
import { stepsFrom } from "../plans/steps";

const WayFields = lazy(async () => (await import("../plans/WayFields")).WayFields);

// prettier-ignore
const WAYS = {
  usual: ["Its procedure", ""],
  auto: ["Auto", "A simple question is answered at once. Otherwise it plans if it sees the need."],
  direct: ["Direct", "It works with its tools, and makes no plan."],
  plan: ["Plan first", "It must make a plan, whose steps then do the work."],
  steps: ["Your own plan", "Each step starts as soon as those that it waits for have completed."],
  saved: ["A saved workflow", "Its steps get the goal wherever they say {{input}}."],
  procedure: ["A procedure", "It follows the file's steps in order, in place of any of its own."],
  batch: ["A batch of files", "The goal is done once for each file. {{file}} in it inserts the path."],
} as const;

type Name = keyof typeof WAYS;

const GIVEN: Name[] = ["steps", "saved", "procedure", "batch"];
const MODES: Name[] = ["auto", "direct", "plan"];

const activeSlot = (agent: Agent) => slotsOf(agent)[firstSlot(agent) - 1];

const canPlan = (agent: Agent): boolean => agent.skills.includes("plan");

const proceduresOf = (agent: Agent): string[] => [
  ...new Set([...agent.workflows, ...(activeSlot(agent)?.workflows ?? [])]),
];

function chosenIn(values: Values, name: string, what: string): string {
  if (!values.raw(name)) throw new ApiError(`There is no ${what} to run.`, 422);
  return values.raw(name);
}

function batchFrom(values: Values) {
  const pattern = values.text("batch/pattern");
  const columns = values.text("batch/columns").split(/\s*[,;]\s*/);

  if (!pattern) throw new ApiError("Say which files, such as *.txt.", 422, "batch/pattern");
  return {
    pattern,
    columns: columns.filter(Boolean),
    width: values.number("batch/width") ?? undefined,
    retries: values.number("batch/retries") ?? undefined,
  };
}

/** The members of the task that say so. */
export function wayFrom(values: Values, agent: Agent): object {
  switch (values.text("way") as Name) {
    case "usual":
      return {};
    case "steps":
      return { steps: stepsFrom(values) };
    case "saved":
      return { workflow_id: chosenIn(values, "workflow_id", "saved workflow") };
    case "procedure":
      return { workflow: chosenIn(values, "workflow", "procedure") };
    case "batch":
      return { batch: batchFrom(values) };
    default:
      return {
        ...(canPlan(agent) && modeFrom(values)),
        review_plan: values.checked("review_plan") || undefined,
        workflow: proceduresOf(agent).length > 0 ? "none" : undefined,
      };
  }
}

/** The short form, for a message in a conversation. Read it with modeFrom. */
export function Mode({ agent }: { agent?: Agent }) {
  if (!agent || !canPlan(agent) || proceduresOf(agent).length > 0) return null;
  const modes = MODES.map((name) => [name, WAYS[name][0]] as const);
  return <Field name="way" label="How" options={[...modes, ["review", "Plan, for my review"]]} />;
}

export function modeFrom(values: Values): object {
  const way = values.text("way");
  if (way === "review") return { mode: "plan", review_plan: true };
  return way === "direct" || way === "plan" ? { mode: way } : {};
}

interface Props {
  agent: Agent;
  /** The one whose workspace the mission will use. */
  cluster: string;
  /** The saved workflow to start with. */
  flowId?: string | null;
}

export function Way({ agent, cluster, flowId }: Props) {
  const wanted = useSignal<Name | undefined>(flowId ? "saved" : undefined);
  const procedures = proceduresOf(agent);
  const offered: Name[] = [
    ...(procedures.length > 0 ? (["usual"] as const) : []),
    ...(canPlan(agent) ? MODES : (["direct"] as const)),
    ...GIVEN,
  ];
  const way = offered.find((name) => name === wanted.value) ?? offered[0]!;

  return (
    <>
      <Field
        key={offered.join()}
        name="way"
        label="How"
        value={way}
        options={offered.map((name) => [name, WAYS[name][0]] as const)}
        onInput={(name) => (wanted.value = name as Name)}
        hint={way === "usual" ? `It follows ${procedures.join(", then ")}.` : WAYS[way][1]}
      />
      {(way === "auto" || way === "plan") && (
        <Check name="review_plan" label="Let me review and edit any plan before it runs" />
      )}
      {GIVEN.includes(way) && (
        <WayFields way={way} agentId={agent.id} cluster={cluster} flowId={flowId} />
      )}
    </>
  );
}
