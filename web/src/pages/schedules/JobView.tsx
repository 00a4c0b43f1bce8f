import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { agentName, clusterName } from "../../core/engine";
import { money, plural } from "../../core/format";
import { useResource } from "../../core/resource";
import { go, href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Await, Card, PageHead } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { Controls, scheduleOf, Trouble, whyNoRuns } from "./bits";
import { gistOf } from "../expect/expect";
import { History } from "./History";
import { JobForm } from "./JobForm";
import { JOB_NEWS, jobPath, type Job } from "./jobs";
import { Webhook } from "./Webhook";
import { NextRuns } from "./When";

async function remove({ id, name }: Job) {
  const text = "Its history goes too. Its missions and files stay.";
  if (!(await confirm({ title: `Delete ${name}?`, text, action: "Delete job" }))) return;
  await api.delete(jobPath(id));
  toast("Job deleted.");
  go(href("schedules"), { replace: true });
}

function Task({ job }: { job: Job }) {
  const places = [
    job.deliver_email,
    job.deliver_discord && "Discord",
    job.deliver_folder && `the folder ${job.deliver_folder}`,
  ].filter(Boolean);
  const caps = [
    money(job.budget_usd),
    job.budget_tokens != null && plural(job.budget_tokens, "token"),
    job.budget_secs != null && plural(job.budget_secs, "second"),
  ].filter(Boolean);
  return (
    <Card title="Task">
      <p class="job-prompt">{job.prompt}</p>
      {job.expect && <p class="muted">Done when it {gistOf(job.expect)}.</p>}
      <p class="muted">
        {job.workflow_id ? "A saved workflow" : agentName(job.agent_id)}
        {job.cluster_id && `, in ${clusterName(job.cluster_id)}`}, for up to {caps.join(" and ")} a
        run. {places.length > 0 && `Results go to ${places.join(" and ")}. `}
        {job.standing_approvals.length > 0 &&
          `Approved in advance: ${job.standing_approvals.join(", ")}.`}
      </p>
    </Card>
  );
}

export function JobView({ id }: { id: string }) {
  const found = useResource(() => api.get<Job>(jobPath(id)), [id], JOB_NEWS);
  const editing = useSignal(false);

  return (
    <>
      <a class="job-back" href={href("schedules")}>
        All schedules
      </a>
      <Await from={found}>
        {(job) => (
          <>
            <PageHead title={job.name} about={scheduleOf(job)}>
              <Controls job={job} />
              <Button needs="operator" icon="edit" onClick={() => (editing.value = true)}>
                Edit
              </Button>
              <Button needs="operator" icon="trash" label="Delete" onClick={() => remove(job)} />
            </PageHead>
            <Trouble job={job} />
            <div class="job-cards">
              <Card title="Next runs">
                {job.next_runs.length > 0 ? (
                  <NextRuns times={job.next_runs} />
                ) : (
                  <p class="muted">{whyNoRuns(job)}</p>
                )}
              </Card>
              <Task job={job} />
            </div>
            <History id={id} />
            <Webhook job={job} />
            {editing.value && <JobForm job={job} onClose={() => (editing.value = false)} />}
          </>
        )}
      </Await>
    </>
  );
}
