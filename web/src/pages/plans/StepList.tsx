import { useSignal } from "@preact/signals";
import { money } from "../../core/format";
import { paged } from "../../core/paging";
import { Finder } from "../../ui/Finder";
import { Pager, StatusLight } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";
import { isUndone, labelOf, standingOfStep, type Plan, type PlanStep } from "./steps";

const PER_PAGE = 15;
const GIST_CHARACTERS = 200;

const FILTERS: Record<string, (step: PlanStep) => boolean> = {
  All: () => true,
  Running: ({ status }) => status === "running",
  "Failed or stopped": ({ status }) => isUndone(status),
  Completed: ({ status }) => status === "completed",
  "Not started": ({ status }) => status === "pending",
};

interface Props {
  plan: Plan;
  chosen?: PlanStep;
  onChoose: (step: PlanStep) => void;
}

export function StepList({ plan, chosen, onChoose }: Props) {
  const filter = useSignal("All");
  const search = useSignal("");
  const wanted = useSignal(1);
  const noun = plan.kind === "batch" ? "File" : "Step";
  const matching = plan.steps
    .filter(FILTERS[filter.value]!)
    .filter((step) => labelOf(step).toLowerCase().includes(search.value.trim().toLowerCase()));
  const page = paged(matching, wanted.value, PER_PAGE);

  const columns: Column<PlanStep>[] = [
    {
      title: noun,
      cell: (step) => (
        <button
          type="button"
          class="clip plan-pick"
          title={labelOf(step)}
          aria-pressed={step.id === chosen?.id}
          onClick={() => onChoose(step)}
        >
          {plan.kind === "procedure" && `${step.id}. `}
          {labelOf(step)}
        </button>
      ),
    },
    { title: "Status", cell: ({ status }) => <StatusLight status={standingOfStep(status)} /> },
    {
      title: "Result",
      kind: "main",
      minor: true,
      cell: ({ error, output }) => (
        <span class="muted">{(error ?? output)?.slice(0, GIST_CHARACTERS)}</span>
      ),
    },
    { title: "Cost", kind: "number", minor: true, cell: ({ cost_usd }) => money(cost_usd) },
  ];

  return (
    <>
      {plan.steps.length > PER_PAGE && (
        <div class="row plan-part">
          <Finder class="grow" label={`Find a ${noun.toLowerCase()}`} text={search} page={wanted} />
          <select
            class="input"
            aria-label="Show"
            value={filter.value}
            onInput={(event) => (filter.value = event.currentTarget.value)}
          >
            {Object.keys(FILTERS).map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </div>
      )}
      <Table
        label={`${noun}s`}
        columns={columns}
        rows={page.data}
        keyOf={({ id }) => id}
        empty={<p class="muted plan-part">None matches.</p>}
      />
      <Pager of={page} onPage={(next) => (wanted.value = next)} />
    </>
  );
}
