import { useSignal } from "@preact/signals";
import { api, ApiError } from "../../core/api";
import { agents, clusters } from "../../core/engine";
import { useResource } from "../../core/resource";
import { go, href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Check, Field, Form, type Values } from "../../ui/Form";
import { Await } from "../../ui/parts";
import { toastOutcome } from "../../ui/toast";
import { expectFrom } from "../expect/expect";
import { ExpectFields } from "../expect/ExpectFields";
import { ApprovedTools } from "./ApprovedTools";
import { jobPath, JOBS, MISSES, OVERLAPS, type Job } from "./jobs";
import { cronOf, lackOf, timingOf } from "./timing";
import { When } from "./When";

interface Named {
  id: string;
  name: string;
}

/** A choice that is gone, or not loaded yet, stays in the list so that saving cannot drop it. */
function choices(all: readonly Named[] = [], chosen?: string | null): [string, string][] {
  const kept = chosen && !all.some(({ id }) => id === chosen) ? [{ id: chosen, name: chosen }] : [];
  return [...all, ...kept].map(({ id, name }) => [id, name]);
}

function Rules({ job }: { job?: Job }) {
  return (
    <details>
      <summary>When things go wrong</summary>
      <div class="grid job-pair">
        <Field
          name="overlap"
          label="If the last run is still going"
          value={job?.overlap}
          options={OVERLAPS}
        />
        <Field name="missed" label="If the engine was off" value={job?.missed} options={MISSES} />
        <Field
          name="max_failures"
          label="Failures before switching off"
          type="number"
          value={job?.max_failures ?? 3}
          hint="In a row. 0 for never."
        />
        <Field
          name="budget_secs"
          label="Time limit (seconds)"
          type="number"
          value={job?.budget_secs}
          placeholder="The engine's default"
          hint="For each run, waiting included."
        />
      </div>
    </details>
  );
}

function Results({ job }: { job?: Job }) {
  return (
    <fieldset>
      <legend>Where results go</legend>
      <div class="grid job-pair">
        <Field
          name="deliver_email"
          label="Email to"
          value={job?.deliver_email}
          placeholder="Nobody"
          hint="Put commas between addresses."
        />
        <Field
          name="deliver_folder"
          label="Save in folder"
          value={job?.deliver_folder}
          placeholder="None"
          hint="A dated file in the workspace."
        />
      </div>
      <Check name="deliver_discord" label="Post to Discord" checked={job?.deliver_discord} />
    </fieldset>
  );
}

/** Without a job, it creates one. */
export function JobForm({ job, onClose }: { job?: Job; onClose: () => void }) {
  const timing = useSignal(timingOf(job?.cron_expr ?? "0 9 * * *"));
  const flows = useResource(() => api.get<{ workflows: Named[] }>("/continuity/workflows"));
  const workflows = choices(flows.data.value?.workflows, job?.workflow_id);

  async function save(values: Values) {
    const body = {
      name: values.text("name"),
      agent_id: values.text("agent_id"),
      cluster_id: values.text("cluster_id"),
      workflow_id: values.text("workflow_id"),
      prompt: values.raw("prompt"),
      cron_expr: cronOf(timing.value),
      timezone: values.text("timezone"),
      budget_usd: values.number("budget_usd"),
      budget_tokens: values.number("budget_tokens"),
      budget_secs: values.number("budget_secs"),
      expect: expectFrom(values) ?? null,
      overlap: values.text("overlap"),
      missed: values.text("missed"),
      max_failures: values.number("max_failures"),
      standing_approvals: values.list("standing_approvals"),
      deliver_email: values.text("deliver_email"),
      deliver_folder: values.text("deliver_folder"),
      deliver_discord: values.checked("deliver_discord"),
    };
    const lack = lackOf(timing.value);
    if (!body.name) throw new ApiError("Give the job a name.", 422, "name");
    if (lack) throw new ApiError(lack, 422, "repeat");
    if (body.budget_usd === null)
      throw new ApiError("Say how much one run may spend.", 422, "budget_usd");
    const saved = await (job ? api.put<Job>(jobPath(job.id), body) : api.post<Job>(JOBS, body));
    toastOutcome(job ? "Job saved." : "Job scheduled.", saved);
    onClose();
    go(href("schedules", saved.id));
  }

  return (
    <Dialog kind="drawer" title={job ? "Edit job" : "New job"} onClose={onClose}>
      <Await from={agents}>
        {(roster) => (
          <Form
            onSubmit={save}
            action={job ? "Save" : "Schedule job"}
            buttons={<Button onClick={onClose}>Cancel</Button>}
          >
            <Field name="name" label="Name" value={job?.name} placeholder="Morning digest" />
            <Field
              name="prompt"
              label="What to do"
              type="lines"
              rows={3}
              value={job?.prompt}
              hint="Each run is also shown the previous result."
            />
            <div class="grid job-pair">
              <Field
                name="agent_id"
                label="Agent"
                value={job?.agent_id}
                options={choices(roster, job?.agent_id)}
              />
              <Field
                name="cluster_id"
                label="Cluster"
                value={job?.cluster_id}
                options={[["", "The agent's"], ...choices(clusters.data.value, job?.cluster_id)]}
              />
              <Field
                name="budget_usd"
                label="Budget for each run ($)"
                type="number"
                value={job?.budget_usd ?? "0.10"}
              />
              <Field
                name="budget_tokens"
                label="Tokens for each run"
                type="number"
                value={job?.budget_tokens}
                placeholder="The engine's default"
              />
              {workflows.length > 0 && (
                <Field
                  name="workflow_id"
                  label="Saved workflow"
                  value={job?.workflow_id}
                  options={[["", "None"], ...workflows]}
                />
              )}
            </div>
            <When
              timing={timing}
              zone={job?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone}
            />
            <Results job={job} />
            <ExpectFields expect={job?.expect} />
            <ApprovedTools granted={job?.standing_approvals ?? []} whose="this job" />
            <Rules job={job} />
          </Form>
        )}
      </Await>
    </Dialog>
  );
}
