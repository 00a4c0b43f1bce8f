/** From an empty install to a finished mission, in three steps. */
import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { api, ApiError, path, unlessMissing } from "../../../core/api";
import { agents, defaultModel, health, MISSION_EVENTS, startMission } from "../../../core/engine";
import { useResource } from "../../../core/resource";
import { hasEnded, type Mission } from "../../../core/types";
import { Button } from "../../../ui/Button";
import { Field, Form, type Values } from "../../../ui/Form";
import { Icon } from "../../../ui/Icon";
import { Await } from "../../../ui/parts";
import { ConnectModel } from "./ConnectModel";
import "./first-run.css";
import { connect, guide, remember, type Provider } from "./guide";
import { Progress } from "./Progress";

const SUGGESTED_GOAL =
  "Plan a one-day offsite for a team of ten. Hand this whole task to Tadpole, your COO: have one specialist draft the agenda and another estimate the costs, then save the plan with write_file as offsite_plan.md.";

interface StepProps {
  number: number;
  title: string;
  /** The number of the step that is open. */
  at: number;
  done: boolean;
  note?: string | false;
  action?: ComponentChildren;
  children: ComponentChildren;
}

function Step({ number, title, at, done, note, action, children }: StepProps) {
  const heading = useRef<HTMLHeadingElement>(null);
  const open = number === at;
  const wasOpen = useRef(open);

  // The button that had the focus went with the step before.
  useEffect(() => {
    if (open && !wasOpen.current && document.activeElement === document.body)
      heading.current?.focus();
    wasOpen.current = open;
  }, [open]);

  return (
    <li class={`first-step ${done ? "done" : ""}`} aria-current={open ? "step" : undefined}>
      <span class="first-mark" aria-hidden="true">
        {done ? <Icon name="check" /> : number}
      </span>
      <div class="first-title">
        <h3 ref={heading} tabIndex={-1}>
          {title}
          {done && <span class="unseen"> (done)</span>}
        </h3>
        <span class="muted clip">{note}</span>
        {action}
      </div>
      {open && <div class="first-body">{children}</div>}
    </li>
  );
}

/** The first agent at the top of the hierarchy that can take a task. */
function leader() {
  const able = agents.data.value?.filter(({ status }) => status !== "suspended") ?? [];
  return able.find(({ reports_to }) => !reports_to) ?? able[0];
}

export function FirstRun({ onInput }: { onInput: () => void }) {
  const id = guide.value.mission;
  const reopened = useSignal<1 | 2 | null>(null);
  const draft = useSignal<string | null>(null);
  const watched = useResource(
    async () => (id ? api.get<Mission>(path`/missions/${id}`).catch(unlessMissing) : null),
    [id],
    { on: [...MISSION_EVENTS, "oversight:new"] },
  );
  const mission = watched.data.value;
  const started = !!id && mission !== null;
  const model = defaultModel.value;
  const completed = mission?.status === "completed";
  const changeable = !started || (!!mission && hasEnded(mission.status) && !completed);
  const at = reopened.value ?? (started ? 3 : model ? 2 : 1);
  const goal = draft.value ?? mission?.message ?? SUGGESTED_GOAL;

  // Ollama is found with no form being sent.
  useEffect(() => {
    if (health.data.value?.default_model?.provider === "ollama") reopened.value = null;
  }, [model]);

  /** The step is held open meanwhile: a stored key can tick it before the model is accepted. */
  async function tryModel(provider: Provider, values: Values) {
    reopened.value = 1;
    await connect(provider, values);
    reopened.value = null;
  }

  async function start(message: string) {
    const agent = leader();
    if (!message) throw new ApiError("Say what the team should do.", 422, "message");
    if (!agent) throw new ApiError("No agent can take a task. Add or resume one under Hierarchy.");
    remember({ mission: (await startMission(agent.id, { message })).mission_id });
    reopened.value = null;
  }

  const change = (step: 1 | 2, label: string) =>
    changeable && (
      <Button kind="quiet" onClick={() => (reopened.value = at === step ? null : step)}>
        {at === step ? "Keep it" : label}
      </Button>
    );

  return (
    <section class="card first" aria-labelledby="first-run" onInput={onInput}>
      <div class="card-head">
        <h2 id="first-run">Run your first mission</h2>
        <Button
          kind="quiet"
          icon="close"
          label="Hide the guide"
          onClick={() => remember({ dismissed: true })}
        />
      </div>
      <Await from={health}>
        {() => (
          <ol>
            <Step
              number={1}
              at={at}
              title="Connect a model"
              done={!!model}
              note={model}
              action={model && change(1, "Change")}
            >
              <ConnectModel onConnect={tryModel} />
            </Step>
            <Step
              number={2}
              at={at}
              title="Give the team a goal"
              done={started}
              note={at !== 2 && mission?.message}
              action={started && change(2, "Edit")}
            >
              <Form action="Start the mission" onSubmit={(values) => start(values.text("message"))}>
                <Field
                  name="message"
                  type="lines"
                  rows={4}
                  label="Goal"
                  value={goal}
                  onInput={(text) => (draft.value = text)}
                  hint={`Use this one, or write your own. It goes to ${leader()?.name ?? "the team's leader"}, who hands out the work.`}
                />
              </Form>
            </Step>
            <Step number={3} at={at} title="Watch it work" done={completed}>
              <Await from={watched}>
                {(shown) =>
                  shown && (
                    <Progress
                      mission={shown}
                      onRetry={() => start(shown.message)}
                      onChangeModel={() => (reopened.value = 1)}
                    />
                  )
                }
              </Await>
            </Step>
          </ol>
        )}
      </Await>
    </section>
  );
}
