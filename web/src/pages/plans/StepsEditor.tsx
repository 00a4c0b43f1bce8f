/** Edits a plan inside a Form: choose a step in the graph, and change it below. Read it with stepsFrom. */
import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { asApiError } from "../../core/api";
import { agentName, agents } from "../../core/engine";
import { decodeText } from "../../core/files";
import { Button } from "../../ui/Button";
import { FileButton } from "../../ui/FileButton";
import { Field } from "../../ui/Form";
import { Notice } from "../../ui/parts";
import { ExpectFields } from "../expect/ExpectFields";
import { MOST_DRAWN, PlanGraph } from "./PlanGraph";
import { parseSteps, type Written } from "./steps";

const MOST_FILE_BYTES = 2 * 1024 * 1024;
const RETRIES = ["0", "1", "2", "3"].map((n) => [n, n] as const);

interface Props {
  steps?: Written[];
  /** The id of the agent that has the plan. Without one, every step must name its own. */
  own?: string;
}

function freshId(steps: Written[]): string {
  let number = steps.length + 1;
  while (steps.some(({ id }) => id === `step${number}`)) number++;
  return `step${number}`;
}

/** The step and all that wait for it, however indirectly. */
function followersOf(id: string, steps: Written[]): Set<string> {
  const found = new Set([id]);
  for (const each of found)
    for (const step of steps) if (step.depends_on.includes(each)) found.add(step.id);
  return found;
}

const renamed = (steps: Written[], from: string, to: string): Written[] =>
  steps.map((step) => ({
    ...step,
    id: step.id === from ? to : step.id,
    task: step.task.replace(/\{\{([^{}\n]*)\}\}/g, (quote, id: string) =>
      id.trim() === from ? `{{${to}}}` : quote,
    ),
    depends_on: step.depends_on.map((id) => (id === from ? to : id)),
  }));

interface StepProps extends Pick<Props, "own"> {
  steps: Written[];
  step: Written;
  onChange: (steps: Written[]) => void;
}

function StepFields({ steps, step, own, onChange }: StepProps) {
  const taken = useSignal(false);
  const change = (members: Partial<Written>) =>
    onChange(steps.map((one) => (one === step ? { ...one, ...members } : one)));
  const followers = followersOf(step.id, steps);
  const others = steps.map(({ id }) => id).filter((id) => !followers.has(id));
  const roster = agents.data.value ?? [];
  const known = !step.agent || roster.some(({ id }) => id === step.agent);

  function rename(typed: string) {
    const id = typed.trim();
    const inUse = ["", "input", ...steps.flatMap((one) => [one.id, ...one.depends_on])];
    taken.value = id !== step.id && inUse.includes(id);
    if (!taken.value) onChange(renamed(steps, step.id, id));
  }

  return (
    <>
      <div class="grid plan-fields">
        <Field
          name="step_id"
          label="Step id"
          value={step.id}
          onInput={rename}
          hint={taken.value && `That is empty or taken, so it is still "${step.id}".`}
        />
        <Field
          name="step_agent"
          label="Done by"
          value={step.agent ?? ""}
          options={[
            ...(own ? [["", `The plan's own (${agentName(own)})`] as const] : []),
            ...(known ? [] : [[step.agent!, step.agent!] as const]),
            ...roster.map(({ id, name }) => [id, name] as const),
          ]}
          onInput={(agent) => change({ agent: agent || undefined })}
        />
        <Field
          name="step_retries"
          label="Retries"
          value={`${step.retries ?? 0}`}
          options={RETRIES}
          onInput={(retries) => change({ retries: Number(retries) })}
        />
      </div>
      <Field
        name="step_task"
        label="Step's task"
        type="lines"
        value={step.task}
        onInput={(task) => change({ task })}
        hint="{{input}} inserts the mission's goal, and {{id}} the output of a step that it waits for."
      />
      {others.length + step.depends_on.length > 0 && (
        <div class="row plan-needs" role="group" aria-label="Waits for">
          <small class="muted">Waits for</small>
          {[...new Set([...others, ...step.depends_on])].map((id) => (
            <label key={id} class="check">
              <input
                type="checkbox"
                checked={step.depends_on.includes(id)}
                onChange={({ currentTarget }) =>
                  change({
                    depends_on: currentTarget.checked
                      ? [...step.depends_on, id]
                      : step.depends_on.filter((need) => need !== id),
                  })
                }
              />
              {id}
            </label>
          ))}
        </div>
      )}
      <ExpectFields
        name="step_expect"
        summary="When this step is done"
        expect={step.expect}
        onChange={(expect) => change({ expect })}
      />
    </>
  );
}

export function StepsEditor({ own, ...props }: Props) {
  const someone = own ? undefined : agents.data.value?.[0]?.id;
  const complete = (all: Written[]) => all.map((one) => ({ ...one, agent: one.agent ?? someone }));
  const blank = (id: string, depends_on: string[]) => ({
    id,
    task: "",
    depends_on,
    agent: someone,
  });
  const steps = useSignal<Written[]>(
    props.steps?.length ? complete(props.steps) : [blank("step1", [])],
  );
  const chosen = useSignal(0);
  const json = useSignal<string | null>(null);
  const problem = useSignal("");
  const editions = useSignal(0); // the fields keep what was typed until this or `chosen` changes
  const box = useRef<HTMLDivElement>(null);
  const step = steps.value[chosen.value]!;

  function replace(all: Written[], at: number) {
    steps.value = all;
    chosen.value = at;
    editions.value++;
    box.current!.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function add() {
    replace([...steps.value, blank(freshId(steps.value), [step.id])], steps.value.length);
  }

  /** Those that waited for it wait for what it did, so that their order holds. */
  function remove() {
    const rest = steps.value.filter((one) => one !== step);
    const bridged = (needs: string[]) => [
      ...new Set(needs.flatMap((id) => (id === step.id ? step.depends_on : id))),
    ];
    replace(
      rest.map((one) => ({ ...one, depends_on: bridged(one.depends_on) })),
      Math.max(chosen.value - 1, 0),
    );
  }

  /** Text that cannot be drawn stays as text, so that nothing is lost. */
  function read(text: string) {
    json.value = text;
    problem.value = "";
    try {
      const all = parseSteps(text);
      if (all.length > MOST_DRAWN) problem.value = `Over ${MOST_DRAWN} steps stay as JSON.`;
      else if (new Set(all.map(({ id }) => id)).size < all.length)
        problem.value = "Two steps have the same id.";
      if (problem.value) return;
      json.value = null;
      replace(complete(all), 0);
    } catch (error) {
      problem.value = asApiError(error).message;
    }
  }

  async function open([file]: [File, ...File[]]) {
    if (file.size > MOST_FILE_BYTES) problem.value = `${file.name} is over 2 MB.`;
    else read(decodeText(await file.arrayBuffer()));
  }

  return (
    <div class="stack plan-editor" ref={box} role="group" aria-label="Plan">
      <div class="row">
        {json.value === null && (
          <>
            <Button icon="plus" onClick={add}>
              Add step
            </Button>
            <Button icon="trash" disabled={steps.value.length === 1} onClick={remove}>
              Remove step
            </Button>
          </>
        )}
        <span class="grow" />
        <FileButton
          kind="quiet"
          icon="upload"
          accept=".json,application/json"
          what="Plan file"
          onFiles={open}
        >
          Open a file
        </FileButton>
        <Button
          kind="quiet"
          pressed={json.value !== null}
          onClick={() =>
            json.value === null
              ? (json.value = JSON.stringify(steps.value, null, 2))
              : read(json.value)
          }
        >
          As JSON
        </Button>
      </div>
      {problem.value && <Notice tone="warn">{problem.value}</Notice>}
      {json.value === null ? (
        <>
          <input type="hidden" name="plan_json" value={JSON.stringify(steps.value)} />
          <PlanGraph
            nodes={steps.value.map((one) => ({
              ...one,
              label: one.id,
              agent: agentName(one.agent ?? own ?? ""),
            }))}
            chosen={chosen.value}
            onChoose={(at) => (chosen.value = at)}
          />
          <StepFields
            key={`${editions.value} ${chosen.value}`}
            steps={steps.value}
            step={step}
            own={own}
            onChange={(all) => (steps.value = all)}
          />
        </>
      ) : (
        <textarea
          class="input mono"
          name="plan_json"
          aria-label="Steps as JSON"
          rows={16}
          spellcheck={false}
          value={json.value}
          onInput={(event) => (json.value = event.currentTarget.value)}
        />
      )}
    </div>
  );
}
