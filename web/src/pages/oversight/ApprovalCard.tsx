/** One request, with all that is needed to answer it; or, once it is decided, what was answered. */
import { useSignal } from "@preact/signals";
import { useContext, useId, useRef } from "preact/hooks";
import { api, path } from "../../core/api";
import { clusterName } from "../../core/engine";
import { Shown, useResource } from "../../core/resource";
import { actorName, may } from "../../core/rights";
import { href } from "../../core/tabs";
import type { Approval, Mission } from "../../core/types";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { Field, Form } from "../../ui/Form";
import { lazy } from "../../ui/lazy";
import type { Template } from "../templates/templates";
import { Badge, Notice, Time, toneOf } from "../../ui/parts";
import { decide, outcomeOf } from "./decide";
import { Exact, spelled } from "../../ui/Exact";
import { INSTRUCTIONS, Preview } from "./Preview";
import { Answers, Question } from "./Question";
import { holdAll, useSteady } from "./steady";
import "./oversight.css";

const Contents = lazy(async () => (await import("../templates/Contents")).Contents);

/** The answers that take a reason: a title, a button, and what follows. */
const REFUSALS = {
  rejected: ["Reject this request?", "Reject", "The call does not run. The agent is told why."],
  skip: ["Skip this call?", "Skip", "It is not run again, and the agent carries on."],
  fail: ["Fail this run?", "Fail the run", "The agent's run ends here. This cannot be undone."],
} as const;

type Refusal = keyof typeof REFUSALS;

function deedOf({ tool }: Approval): string {
  if (tool === "write_file") return "write a file";
  if (tool === "delete_file") return "delete a file";
  if (tool === "plan") return "run a plan";
  return INSTRUCTIONS.has(tool) ? "hand work to another agent" : `use ${tool}`;
}

function Actions({ approval }: { approval: Approval }) {
  const buttons = useRef<HTMLDivElement>(null);
  const disabled = !useSteady(buttons);
  const refusal = useSignal<Refusal | null>(null);
  const chosen = refusal.value;
  const unknown = approval.type === "unknown_outcome";
  const install = approval.type === "template_install";

  const offer = (decision: Refusal) => (
    <Button
      kind={decision === "skip" ? "plain" : "danger"}
      disabled={disabled}
      onClick={() => (refusal.value = decision)}
    >
      {REFUSALS[decision][1]}
    </Button>
  );

  async function allowForMission() {
    const agreed = await confirm({
      title: `Allow ${approval.tool} for the rest of this mission?`,
      text: "This call runs, and so does every other call of this tool by any agent in the mission, whatever its arguments. Nobody is asked again.",
      action: "Allow",
    });
    if (!agreed) return;
    await decide(approval, "approved", { scope: "mission" });
    holdAll();
  }

  if (!may(install ? "admin" : "approver"))
    return <p class="approval-foot muted">It waits for an {install ? "admin" : "approver"}.</p>;
  return (
    <>
      <div class="approval-foot approval-actions" ref={buttons}>
        {!unknown && !install && (
          <span class="approval-standing">
            <Button disabled={disabled} onClick={allowForMission}>
              Allow for this mission
            </Button>
          </span>
        )}
        {offer(unknown ? "fail" : "rejected")}
        {unknown && offer("skip")}
        <Button
          kind="primary"
          disabled={disabled}
          onClick={() => decide(approval, unknown ? "retry" : "approved")}
        >
          {unknown ? "Retry" : "Approve"}
        </Button>
      </div>
      {chosen && (
        <Dialog title={REFUSALS[chosen][0]} onClose={() => (refusal.value = null)}>
          <Form
            action={REFUSALS[chosen][1]}
            buttons={<Button onClick={() => (refusal.value = null)}>Go back</Button>}
            onSubmit={async (values) => {
              await decide(approval, chosen, { reason: values.text("reason") });
              refusal.value = null;
              holdAll();
            }}
          >
            <p>{install ? "Nothing is installed or changed." : REFUSALS[chosen][2]}</p>
            <Field name="reason" label="Reason" type="lines" rows={3} hint="Optional." />
          </Form>
        </Dialog>
      )}
    </>
  );
}

function Verdict({ approval }: { approval: Approval }) {
  return (
    <div class="approval-foot">
      <Badge tone={toneOf(approval.decision ?? "")}>{outcomeOf(approval)}</Badge>
      <span class="muted">
        by {actorName(approval.decided_by ?? "engine")}{" "}
        {approval.decided_at && <Time at={approval.decided_at} />}
      </span>
      {approval.reason && (
        <p class="approval-reason">
          <Exact text={approval.reason} />
        </p>
      )}
    </div>
  );
}

interface Props {
  approval: Approval;
  /** Said in place of the buttons, by a card that only keeps its place in a list. */
  farewell?: string;
}

function Foot({ approval, farewell }: Props) {
  if (farewell)
    return (
      <div class="approval-foot approval-farewell" role="status">
        {farewell}
      </div>
    );
  if (approval.decision) return <Verdict approval={approval} />;
  return approval.type === "question" ? (
    <Answers approval={approval} />
  ) : (
    <Actions approval={approval} />
  );
}

function Request({ approval, farewell }: Props) {
  const { mission_id, agent_name, decision, expires_at } = approval;
  const title = useId();
  const shown = useContext(Shown);
  const mission = useResource(() => api.get<Mission>(path`/missions/${mission_id}`)).data.value;
  const unknown = approval.type === "unknown_outcome";
  const question = approval.type === "question";
  const verb = unknown ? "was interrupted trying" : decision ? "asked" : "wants";
  const deed = question
    ? `${decision ? "had" : "has"} a question`
    : `${verb} to ${deedOf(approval)}`;

  return (
    <article class="card approval" aria-labelledby={title}>
      <div class="approval-body">
        <div class="approval-head">
          <h2 id={title}>
            <Exact text={agent_name} /> {deed}
          </h2>
          <span class="muted">
            Asked <Time at={approval.created_at} />
            {!decision && (expires_at ? [" · expires ", <Time at={expires_at} />] : " · no expiry")}
          </span>
        </div>
        <div>
          <p class="clip muted">
            {clusterName(approval.cluster_id)} ·{" "}
            <a href={href("missions", mission_id, approval.run_id)}>
              {spelled(mission?.name ?? mission?.message.slice(0, 200) ?? "Its mission")}
            </a>
          </p>
          {!question && <p class="muted">{approval.why}</p>}
        </div>
        {unknown && !decision && (
          <Notice tone="warn">
            The call may or may not have taken effect. Check before you retry it.
          </Notice>
        )}
        <Shown.Provider value={shown && !farewell}>
          {question ? <Question approval={approval} /> : <Preview approval={approval} />}
        </Shown.Provider>
      </div>
      <Foot approval={approval} farewell={farewell} />
    </article>
  );
}

function Install({ approval, farewell }: Props) {
  const { decision, expires_at } = approval;
  const template = approval.tool_call.params as unknown as Template;
  const title = useId();

  return (
    <article class="card approval" aria-labelledby={title}>
      <div class="approval-body">
        <div class="approval-head">
          <h2 id={title}>
            {template.changes ? "Upgrade" : "Install"} the template <Exact text={template.name} />
          </h2>
          <span class="muted">
            Asked <Time at={approval.created_at} />
            {!decision && expires_at && [" · expires ", <Time at={expires_at} />]}
          </span>
        </div>
        <Contents template={template} />
      </div>
      <Foot approval={approval} farewell={farewell} />
    </article>
  );
}

/** Keyed, so that nothing loaded or typed for one request is ever shown with another. */
export function ApprovalCard(props: Props) {
  const Kind = props.approval.type === "template_install" ? Install : Request;
  return <Kind key={props.approval.id} {...props} />;
}
