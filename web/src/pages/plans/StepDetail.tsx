import { useEffect, useRef } from "preact/hooks";
import { money } from "../../core/format";
import { href } from "../../core/tabs";
import { hasEnded } from "../../core/types";
import { Button } from "../../ui/Button";
import { Markdown } from "../../ui/Markdown";
import { Badge, Notice, StatusLight } from "../../ui/parts";
import { gistOf } from "../expect/expect";
import { Activity, Elapsed, Fold, Verbatim } from "../missions/bits";
import type { Watched } from "../missions/Exchange";
import { Proof } from "../proof/Proof";
import { labelOf, standingOfStep, type Plan, type PlanStep } from "./steps";

/** A plan's steps come with this much of each output. */
const OUTPUT_CHARACTERS = 2000;

interface Props extends Watched {
  plan: Plan;
  step: PlanStep;
  onChoose: (step?: PlanStep) => void;
}

export function StepDetail({ mission, journal, plan, step, onChoose }: Props) {
  const box = useRef<HTMLElement>(null);
  const run = mission.runs?.find(({ id }) => id === step.run_id);
  const output = run?.result ?? step.output;
  const needs = plan.steps.filter(({ id }) => step.depends_on.includes(id));

  useEffect(() => box.current!.scrollIntoView({ block: "nearest" }), [step.id]);

  return (
    <section class="stack plan-part plan-step" ref={box} aria-label="Chosen step">
      <div class="row">
        <h3 class="clip" aria-live="polite">
          {labelOf(step)}
        </h3>
        <StatusLight status={standingOfStep(step.status)} />
        {step.carried && <Badge>Done earlier</Badge>}
        {step.tries > 1 && <Badge tone="warn">Try {step.tries}</Badge>}
        <small class="muted grow">
          {step.agent_name ?? step.agent}
          {step.started_at && [
            " · ",
            <Elapsed from={step.started_at} to={step.finished_at} />,
            ` · ${money(step.cost_usd)}`,
          ]}
        </small>
        {plan.kind === "batch" && (
          <Button href={href("workspaces", mission.cluster_id, ...step.id.split("/"))}>
            Open file
          </Button>
        )}
        {step.run_id && step.mission_id && (
          <Button href={href("missions", step.mission_id, step.run_id)}>Open run</Button>
        )}
        <Button kind="quiet" icon="close" label="Close the step" onClick={() => onChoose()} />
      </div>
      {plan.kind === "plan" && needs.length > 0 && (
        <div class="row plan-needs" role="group" aria-label="After">
          <small class="muted">After</small>
          {needs.map((need) => (
            <Button key={need.id} kind="quiet" onClick={() => onChoose(need)}>
              {labelOf(need)}
            </Button>
          ))}
        </div>
      )}
      <Fold summary="Task">{() => <Verbatim text={run?.task ?? step.task} />}</Fold>
      {step.expect && <p class="muted">Done when it {gistOf(step.expect)}.</p>}
      {run && !hasEnded(run.status) && <Activity run={run} log={journal.run(run.id)} />}
      {step.error && <Notice tone={step.status === "failed" ? "bad" : "warn"}>{step.error}</Notice>}
      {output && (
        <div class="plan-output" role="group" aria-label="Output" tabIndex={0}>
          <Markdown text={output} topLevel={4} />
        </div>
      )}
      {run && hasEnded(run.status) && <Proof key={run.id} mission={mission} runId={run.id} />}
      {!run && output && output.length >= OUTPUT_CHARACTERS && (
        <small class="muted">This is how it begins. Its run has the whole output.</small>
      )}
    </section>
  );
}
