/** A mission's plans, live. The address holds the choice: ?plan=ID&step=ID&steps=graph|list. */
import { useEffect } from "preact/hooks";
import { api, fetchRaw, path } from "../../core/api";
import { save } from "../../core/files";
import { count, plural, words } from "../../core/format";
import { useResource } from "../../core/resource";
import { go, href, type Place } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Await, Badge, Card, toneOf } from "../../ui/parts";
import type { Watched } from "../missions/Exchange";
import { MOST_DRAWN, PlanGraph } from "./PlanGraph";
import { Retry } from "./Retry";
import { StepDetail } from "./StepDetail";
import { StepList } from "./StepList";
import { isUndone, labelOf, standingOfStep, type Plan, type PlanStep } from "./steps";

type Props = Watched & { place: Place };

const SHOWN = [
  "completed",
  "failed",
  "budget_exceeded",
  "cancelled",
  "skipped",
  "running",
] as const;

function Progress({ plan }: { plan: Plan }) {
  const { counts, steps } = plan;
  const present = SHOWN.filter((status) => counts[status]);
  const ended = steps.filter(({ status }) => status === "completed" || isUndone(status)).length;
  const told = [
    `${count(counts.completed ?? 0)} of ${plural(steps.length, plan.kind === "batch" ? "file" : "step")} completed`,
    ...present
      .filter((status) => status !== "completed")
      .map((status) => `${count(counts[status]!)} ${words(status).toLowerCase()}`),
  ].join(", ");

  return (
    <>
      <div
        class="plan-progress"
        role="progressbar"
        aria-label="Progress"
        aria-valuenow={ended}
        aria-valuemax={steps.length}
        aria-valuetext={told}
      >
        {present.map((status) => (
          <span
            key={status}
            class={`tone-${toneOf(status)}`}
            style={{ width: `${(100 * counts[status]!) / steps.length}%` }}
          />
        ))}
      </div>
      <div class="row">
        <span class="muted grow">{told}</span>
        {plan.edited && <Badge>Edited by you</Badge>}
        <span class="unseen" role="status">
          {words(plan.kind)}: {words(plan.status)}
        </span>
      </div>
    </>
  );
}

function Shown({ plans, place, ...watched }: Props & { plans: Plan[] }) {
  const { mission } = watched;
  const plan = plans.find(({ id }) => `${id}` === place.query.get("plan")) ?? plans.at(-1)!;
  const chosen = plan.steps.find(({ id }) => id === place.query.get("step"));
  const drawable = plan.kind === "plan" && plan.steps.length <= MOST_DRAWN;
  const drawn = drawable && place.query.get("steps") !== "list";
  const replaced = plans.some(({ id, run_id }) => run_id === plan.run_id && id > plan.id);

  function set(changes: Record<string, string | undefined>) {
    const query = new URLSearchParams(place.query);
    for (const [name, value] of Object.entries(changes))
      if (value === undefined) query.delete(name);
      else query.set(name, value);
    go(href("missions", mission.id) + (query.size ? `?${query}` : ""), { replace: true });
  }
  const choose = (step?: PlanStep) => set({ step: step?.id });

  async function download() {
    const response = await fetchRaw(path`/missions/${mission.id}/results.csv?plan=${plan.id}`);
    save("results.csv", await response.blob());
  }

  return (
    <Card
      flush
      title={
        <>
          {words(plan.kind)} {plan.name && <span class="muted plan-name">{plan.name}</span>}
        </>
      }
      actions={
        <>
          {!replaced && <Retry mission={mission} plan={plan} />}
          <Button
            kind={plan.kind === "batch" ? "plain" : "quiet"}
            icon="download"
            onClick={download}
          >
            Download CSV
          </Button>
          {drawable && (
            <Button
              kind="quiet"
              pressed={!drawn}
              onClick={() => set({ steps: drawn ? "list" : undefined })}
            >
              As a list
            </Button>
          )}
        </>
      }
    >
      <div class="stack plan-part">
        {plans.length > 1 && (
          <div class="row" role="group" aria-label="Plans">
            {plans.map((one, at) => (
              <Button
                key={one.id}
                kind="quiet"
                pressed={one === plan}
                onClick={() =>
                  set({ plan: one === plans.at(-1) ? undefined : `${one.id}`, step: undefined })
                }
              >
                Plan {at + 1}: {words(one.status).toLowerCase()}
              </Button>
            ))}
          </div>
        )}
        <Progress plan={plan} />
      </div>
      {drawn ? (
        <PlanGraph
          key={plan.id}
          nodes={plan.steps.map((step) => ({
            ...step,
            label: labelOf(step),
            agent: step.agent_name ?? step.agent ?? "",
            status: standingOfStep(step.status),
          }))}
          chosen={chosen && plan.steps.indexOf(chosen)}
          onChoose={(at) => choose(plan.steps[at])}
        />
      ) : (
        <StepList key={plan.id} plan={plan} chosen={chosen} onChoose={choose} />
      )}
      {chosen && <StepDetail {...watched} plan={plan} step={chosen} onChoose={choose} />}
    </Card>
  );
}

/** A plan that waits for review is left to its approval. */
export function MissionPlans(props: Props) {
  const { mission } = props;
  const plans = useResource(
    async () =>
      (await api.get<Plan[]>(path`/missions/${mission.id}/plans`)).filter(
        ({ status }) => status !== "review",
      ),
    [mission.id],
  );

  // Whatever changes a step changes its mission, which is kept fresh.
  useEffect(plans.invalidate, [mission]);
  return <Await from={plans}>{(all) => all.length > 0 && <Shown {...props} plans={all} />}</Await>;
}
