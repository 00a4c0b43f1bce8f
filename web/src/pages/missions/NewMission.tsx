import { useSignal, type Signal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { ApiError } from "../../core/api";
import { agents, clusters } from "../../core/engine";
import { useResource } from "../../core/resource";
import { firstSlot, slotChoices } from "../../core/slots";
import { go, href } from "../../core/tabs";
import type { Agent, Cluster } from "../../core/types";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { Check, Field, Form, type Values } from "../../ui/Form";
import { Await, Empty } from "../../ui/parts";
import { expectFrom } from "../expect/expect";
import { ExpectFields } from "../expect/ExpectFields";
import { useStart } from "./actions";
import { attach, AttachmentsField } from "./Attachments";
import { departments } from "./ClusterForm";
import { encoded } from "./images";
import { PicturesField } from "./Pictures";
import { Way, wayFrom } from "./Way";

interface Props {
  /** What to start with. */
  clusterId: string | null;
  agentId: string | null;
  flowId: string | null;
  onClose: () => void;
}

const DEFAULT_CLUSTER = "cl-command";

function secondsOf(values: Values): number | undefined {
  const minutes = values.number("budget_secs");
  if (minutes === null) return undefined;
  if (minutes <= 0) throw new ApiError("Write a number of minutes above 0.", 422, "budget_secs");
  return Math.ceil(minutes * 60);
}

/** Fetched with the first word typed. It is only a hint, so its failure shows nothing. */
function Suggested(props: {
  goal: Signal<string>;
  cluster: string | null;
  onChoose: (cluster: string) => void;
}) {
  const Loaded = useResource(() => import("../templates/Suggestions")).data.value?.Suggestions;
  return Loaded ? <Loaded {...props} /> : null;
}

function Fields({ roster, groups, ...props }: Props & { roster: Agent[]; groups: Cluster[] }) {
  const start = useStart();
  const clusterId = useSignal(props.clusterId ?? "");
  const agentId = useSignal(props.agentId);
  const goal = useSignal("");
  const begun = useSignal(false);
  const teamsChosen = useSignal(0);
  const pictures = useSignal<File[]>([]);
  const files = useSignal<File[]>([]);
  const cluster = groups.find(({ id }) => id === clusterId.value);
  const ready = roster.filter(({ status }) => status !== "suspended");

  // Until somebody is chosen, the task goes to the cluster's lead.
  const agent =
    ready.find(({ id }) => id === agentId.value) ??
    ready.find(({ id }) => id === cluster?.lead) ??
    ready[0];
  if (!agent)
    return (
      <Empty icon="tree" title="No agent can take a mission">
        Create one, or resume one that is paused.
        <Button href={href("hierarchy")}>Go to Hierarchy</Button>
      </Empty>
    );

  const slots = slotChoices(agent);
  const workspace = cluster?.id ?? agent.cluster_id;

  function chooseTeam(id: string) {
    clusterId.value = id;
    agentId.value = null;
    teamsChosen.value++; // the fields forget what was picked in them
  }

  async function submit(values: Values) {
    const images = await encoded(pictures.value, values.text("message"));
    const id = await start(values.text("agent_id"), {
      message: values.text("message"),
      name: values.text("name") || undefined,
      department: values.text("department") || undefined,
      cluster_id: values.text("cluster_id") || undefined,
      budget_usd: values.number("budget_usd"),
      budget_tokens: values.number("budget_tokens") ?? undefined,
      budget_secs: secondsOf(values),
      slot: values.number("slot") ?? undefined,
      images: images.length > 0 ? images : undefined,
      analysis: values.checked("analysis") || undefined,
      cite: values.checked("cite") || undefined,
      ...wayFrom(values, agent!),
      expect: expectFrom(values),
      context_files: await attach(workspace, files.value),
    });
    go(href("missions", id), { replace: true });
  }

  return (
    <Form
      onSubmit={submit}
      action="Start mission"
      buttons={<Button onClick={props.onClose}>Cancel</Button>}
    >
      <Field
        name="message"
        label="Goal"
        type="lines"
        rows={5}
        placeholder="What should be done, and what should come of it?"
        onInput={(text) => ([goal.value, begun.value] = [text, true])}
      />
      {begun.value && <Suggested goal={goal} cluster={workspace} onChoose={chooseTeam} />}
      <AttachmentsField files={files} />
      <PicturesField files={pictures} />
      <Field name="name" label="Name" placeholder="Optional" />
      <div class="grid mission-pair">
        <Field
          key={`cluster ${teamsChosen.value}`}
          name="cluster_id"
          label="Cluster"
          value={cluster?.id}
          options={[["", "The agent's own"], ...groups.map(({ id, name }) => [id, name] as const)]}
          onInput={(id) => (clusterId.value = id)}
          hint="Its workspace holds the files."
        />
        <Field
          key={`agent ${teamsChosen.value}`}
          name="agent_id"
          label="Agent"
          value={agent.id}
          options={ready.map(({ id, name, role }) => [id, `${name} (${role})`] as const)}
          onInput={(id) => (agentId.value = id)}
          hint={
            agent.degraded_reason ??
            agent.model_notice ??
            (slots.length === 1 && agent.model ? `Uses ${agent.model}.` : undefined)
          }
        />
        {slots.length > 1 && (
          <div class="mission-wide">
            <Field
              key={agent.id}
              name="slot"
              label="Slot"
              value={String(firstSlot(agent))}
              options={slots}
            />
          </div>
        )}
        <Field
          name="department"
          label="Department"
          value={cluster?.department}
          suggestions={departments()}
          placeholder="Optional"
        />
        <Field name="budget_usd" label="Budget ($)" type="number" placeholder="No cap" />
      </div>
      <Way
        agent={agent}
        cluster={cluster?.id ?? agent.cluster_id ?? DEFAULT_CLUSTER}
        flowId={props.flowId}
      />
      <Check
        name="cite"
        label="Cite sources"
        hint="Its agents support their facts with quotes, each checked against what was read."
      />
      <Check
        name="analysis"
        label="Analysis"
        hint="Afterwards, agent 99 draws lessons from it, within what is left of the budget."
      />
      <ExpectFields />
      <details>
        <summary>More limits</summary>
        <div class="grid mission-pair">
          <Field
            name="budget_tokens"
            label="Tokens"
            type="number"
            placeholder="The engine's default"
          />
          <Field
            name="budget_secs"
            label="Minutes"
            type="number"
            placeholder="The engine's default"
          />
        </div>
      </details>
    </Form>
  );
}

const DISCARD = { title: "Discard the plan?", text: "It has not been saved.", action: "Discard" };

export function NewMission(props: Props) {
  const planned = useRef(false);
  const notePlan = ({ target }: Event) =>
    (planned.current ||= (target as Element).closest(".plan-editor") !== null);

  async function close() {
    if (!planned.current || (await confirm(DISCARD))) props.onClose();
  }

  // It opens anew once its fields exist, so that the first of them gets the focus.
  const loaded = agents.data.value && clusters.data.value;
  return (
    <Dialog key={loaded ? "form" : "loading"} title="New mission" onClose={close}>
      <Await from={agents}>
        {(roster) => (
          <Await from={clusters}>
            {(groups) => (
              <div onInput={notePlan}>
                <Fields {...props} roster={roster} groups={groups} onClose={close} />
              </div>
            )}
          </Await>
        )}
      </Await>
    </Dialog>
  );
}
