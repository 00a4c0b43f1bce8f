/** Saved workflows: #/missions?workflows lists them, and ?workflows=ID shows one. */
import { useSignal } from "@preact/signals";
import { api, path, query } from "../../core/api";
import { agentName, agents, MISSION_EVENTS } from "../../core/engine";
import { plural } from "../../core/format";
import { useResource } from "../../core/resource";
import { go, href } from "../../core/tabs";
import type { Mission, Page } from "../../core/types";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Check, Field, type Values } from "../../ui/Form";
import { Await, Badge, Card, Empty, Pager } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { toast } from "../../ui/toast";
import { gistOf } from "../expect/expect";
import { Verbatim } from "../missions/bits";
import { MissionTable } from "../missions/MissionTable";
import { EditDialog } from "./EditDialog";
import { FLOWS, flowSteps, stepsOfFlow, useFlows, type Flow } from "./saved";
import { PlanGraph } from "./PlanGraph";
import { stepsFrom } from "./steps";
import { StepsEditor } from "./StepsEditor";

const addressOf = (id: string) => href("missions") + query({ workflows: id });
const routeOf = ({ id }: Flow) => FLOWS + path`/${id}`;

function Editor(props: { flow?: Flow; onSaved: () => Promise<void>; onClose: () => void }) {
  const { flow } = props;
  const idOf = (agent?: string) =>
    agents.data.value?.find(({ id }) => id === agent)?.id ??
    agents.data.value?.find(({ name }) => name.toLowerCase() === agent?.toLowerCase())?.id ??
    agent;

  async function save(values: Values) {
    const fields = {
      name: values.text("name"),
      description: values.text("description") || null,
      enabled: values.checked("enabled"),
      steps: flowSteps(stepsFrom(values).map((step) => ({ ...step, agent: idOf(step.agent) }))),
    };
    const saved = await (flow
      ? api.put<Flow>(routeOf(flow), fields)
      : api.post<Flow>(FLOWS, fields));
    await props.onSaved();
    toast(`Saved ${saved.name}.`);
    go(addressOf(saved.id));
  }

  return (
    <EditDialog
      title={flow ? `Edit ${flow.name}` : "New workflow"}
      action="Save workflow"
      onSave={save}
      onClose={props.onClose}
    >
      <div class="grid plan-fields">
        <Field name="name" label="Name" value={flow?.name} />
        <Field
          name="description"
          label="Description"
          value={flow?.description}
          placeholder="Optional"
        />
      </div>
      <Await from={agents}>{() => <StepsEditor steps={flow && stepsOfFlow(flow)} />}</Await>
      <Check
        name="enabled"
        label="Switched on"
        checked={flow?.enabled ?? true}
        hint="While it is off, no task or job can run it."
      />
    </EditDialog>
  );
}

function Run({ flow, named }: { flow: Flow; named?: boolean }) {
  if (!flow.enabled) return <Badge>Switched off</Badge>;
  if (flow.steps.length === 0) return <Badge>No steps</Badge>;
  return (
    <Button
      needs="operator"
      icon="play"
      label={named ? `Run ${flow.name}` : undefined}
      href={`${addressOf(flow.id)}&new`}
    >
      Run
    </Button>
  );
}

function History({ flow }: { flow: Flow }) {
  const page = useSignal(1);
  const history = useResource(
    () => api.get<Page<Mission>>(`${routeOf(flow)}/runs?page=${page.value}`),
    [flow.id, page.value],
    { on: MISSION_EVENTS },
  );
  return (
    <Card flush title="History">
      <Await from={history}>
        {(found) => (
          <>
            <MissionTable missions={found.data} empty={<Empty title="It has not run yet" />} />
            <Pager of={found} onPage={(next) => (page.value = next)} />
          </>
        )}
      </Await>
    </Card>
  );
}

function One({ flow, onEdit }: { flow: Flow; onEdit: () => void }) {
  const steps = stepsOfFlow(flow);
  const chosen = useSignal(0);
  const step = steps[chosen.value];

  async function remove() {
    const text = "Its past missions stay. A job that runs it will fail.";
    if (!(await confirm({ title: `Delete ${flow.name}?`, text, action: "Delete" }))) return;
    await api.delete(routeOf(flow));
    toast(`Deleted ${flow.name}.`);
    go(`${href("missions")}?workflows`);
  }

  return (
    <>
      <Card
        flush
        title={flow.name}
        actions={
          <>
            <Run flow={flow} />
            <Button needs="operator everywhere" icon="edit" onClick={onEdit}>
              Edit
            </Button>
            <Button
              needs="operator everywhere"
              kind="quiet"
              icon="trash"
              label="Delete the workflow"
              onClick={remove}
            />
          </>
        }
      >
        {flow.description && <p class="muted plan-part">{flow.description}</p>}
        {steps.length > 0 && (
          <PlanGraph
            nodes={steps.map((one) => ({ ...one, label: one.id, agent: agentName(one.agent!) }))}
            chosen={chosen.value}
            onChoose={(at) => (chosen.value = at)}
          />
        )}
        {step && (
          <div class="stack plan-part plan-step">
            <h3>{step.id}</h3>
            <Verbatim text={step.task} />
            {step.expect && <p class="muted">Done when it {gistOf(step.expect)}.</p>}
          </div>
        )}
      </Card>
      <History flow={flow} />
    </>
  );
}

function All({ flows, onAdd }: { flows: Flow[]; onAdd: () => void }) {
  return (
    <Card
      flush
      title="Saved workflows"
      actions={
        <Button needs="operator everywhere" icon="plus" onClick={onAdd}>
          New workflow
        </Button>
      }
    >
      <Table
        label="Saved workflows"
        rows={flows}
        keyOf={({ id }) => id}
        empty={
          <Empty icon="graph" title="No saved workflows">
            Save a plan for several agents, and run it whenever you like.
          </Empty>
        }
        columns={[
          {
            title: "Name",
            kind: "main",
            cell: ({ id, name, description }) => (
              <>
                <a href={addressOf(id)}>{name}</a>{" "}
                <span class="muted plan-name">{description}</span>
              </>
            ),
          },
          { title: "Steps", kind: "number", cell: ({ steps }) => plural(steps.length, "step") },
          { title: "Actions", kind: "actions", cell: (flow) => <Run flow={flow} named /> },
        ]}
      />
    </Card>
  );
}

export function Flows({ id }: { id: string }) {
  const flows = useFlows();
  const editing = useSignal(false);
  const flow = flows.data.value?.find((one) => one.id === id);
  const edit = () => (editing.value = true);

  return (
    <>
      <Await from={flows}>
        {(all) =>
          flow ? (
            <One key={id} flow={flow} onEdit={edit} />
          ) : id ? (
            <Empty icon="search" title="There is no such workflow" />
          ) : (
            <All flows={all} onAdd={edit} />
          )
        }
      </Await>
      {editing.value && (
        <Editor flow={flow} onSaved={flows.refresh} onClose={() => (editing.value = false)} />
      )}
    </>
  );
}
