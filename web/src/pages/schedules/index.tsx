import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { Await, Card, Empty, PageHead, StatusLight, Time } from "../../ui/parts";
import { Controls, scheduleOf, Trouble, whyNoRuns } from "./bits";
import { JobForm } from "./JobForm";
import { JOB_NEWS, JOBS, spoken, type Job } from "./jobs";
import { JobView } from "./JobView";
import "./schedules.css";

function Entry({ job }: { job: Job }) {
  const [next] = job.next_runs;
  return (
    <li>
      <div class="row">
        <div class="job-about">
          <a href={href("schedules", job.id)}>
            <strong>{job.name}</strong>
          </a>
          <span>{scheduleOf(job)}</span>
          <span class="muted">{next ? `Next: ${spoken(next)}` : whyNoRuns(job)}</span>
          {job.last_run && (
            <span class="row muted">
              Last: <StatusLight status={job.last_run.status} /> <Time at={job.last_run.due_at} />
            </span>
          )}
        </div>
        <div class="row">
          <Controls job={job} />
        </div>
      </div>
      <Trouble job={job} />
    </li>
  );
}

function Overview() {
  const all = useResource(() => api.get<{ jobs: Job[] }>(JOBS), [], JOB_NEWS);
  const creating = useSignal(false);

  return (
    <>
      <PageHead title="Schedules" about="Jobs that agents do at set times, without being asked.">
        <Button needs="operator" kind="primary" icon="plus" onClick={() => (creating.value = true)}>
          New job
        </Button>
      </PageHead>
      <Await from={all}>
        {({ jobs }) =>
          jobs.length === 0 ? (
            <Empty icon="history" title="No jobs yet">
              A job could mail you a summary every morning, or check a folder each Friday.
            </Empty>
          ) : (
            <Card flush>
              <ul class="job-list" aria-label="Jobs">
                {jobs.map((job) => (
                  <Entry key={job.id} job={job} />
                ))}
              </ul>
            </Card>
          )
        }
      </Await>
      {creating.value && <JobForm onClose={() => (creating.value = false)} />}
    </>
  );
}

export default function Schedules({ place }: PageProps) {
  const id = place.parts[0];
  return id ? <JobView key={id} id={id} /> : <Overview />;
}
