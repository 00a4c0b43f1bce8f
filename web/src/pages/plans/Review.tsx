/** A plan that waits for approval, or did: the whole of every step, and a way to change them. */
import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { api, path } from "../../core/api";
import { agentName, pending } from "../../core/engine";
import { plural } from "../../core/format";
import type { Approval } from "../../core/types";
import { Button } from "../../ui/Button";
import { Exact, spelled } from "../../ui/Exact";
import type { Values } from "../../ui/Form";
import { Badge } from "../../ui/parts";
import { gistOf } from "../expect/expect";
import { holdAll } from "../oversight/steady";
import { EditDialog } from "./EditDialog";
import { MOST_DRAWN, PlanGraph } from "./PlanGraph";
import { stepsFrom, stepsIn } from "./steps";
import { StepsEditor } from "./StepsEditor";

export function Review({ approval }: { approval: Approval }) {
  const steps = stepsIn(approval.tool_call.params);
  const editing = useSignal(false);
  const chosen = useSignal<number | undefined>(undefined);
  const list = useRef<HTMLOListElement>(null);
  const doer = (agent?: string) => (agent ? agentName(agent) : approval.agent_name);

  async function save(values: Values) {
    const edit = { approval: approval.id, steps: stepsFrom(values) };
    await api.put(path`/missions/${approval.mission_id}/plan`, edit);
    await pending.refresh();
    chosen.value = undefined;
  }

  function close() {
    editing.value = false;
    holdAll();
  }

  function choose(at: number) {
    chosen.value = at;
    list.current!.scrollTop = (list.current!.children[at] as HTMLElement).offsetTop;
  }

  return (
    <>
      <div class="row">
        <span class="muted">{plural(steps.length, "step")}</span>
        {approval.edited && <Badge>Edited by you</Badge>}
        <span class="grow" />
        {!approval.decision && (
          <Button needs="approver" icon="edit" onClick={() => (editing.value = true)}>
            Edit plan
          </Button>
        )}
      </div>
      {steps.length > 1 && steps.length <= MOST_DRAWN && (
        <div class="plan-boxed">
          <PlanGraph
            nodes={steps.map((one) => ({ ...one, label: spelled(one.id), agent: doer(one.agent) }))}
            chosen={chosen.value}
            onChoose={choose}
          />
        </div>
      )}
      <ol class="plan-boxed plan-written" ref={list} aria-label="Planned steps" tabIndex={0}>
        {steps.map(({ id, agent, task, depends_on, retries, expect }, at) => (
          <li key={id} aria-current={at === chosen.value}>
            <strong>
              <Exact text={id} />
            </strong>{" "}
            <small class="muted">
              {spelled(doer(agent))}
              {depends_on.length > 0 && ` · after ${spelled(depends_on.join(", "))}`}
              {!!retries && ` · up to ${retries + 1} tries`}
            </small>
            <p>
              <Exact text={task} />
            </p>
            {expect && (
              <p class="muted">
                Done when it <Exact text={gistOf(expect)} />.
              </p>
            )}
          </li>
        ))}
      </ol>
      {editing.value && !approval.decision && (
        <EditDialog title="Edit the plan" action="Save plan" onSave={save} onClose={close}>
          <StepsEditor steps={steps} own={approval.agent_id} />
          <p class="muted">Nothing runs until you approve it.</p>
        </EditDialog>
      )}
    </>
  );
}
