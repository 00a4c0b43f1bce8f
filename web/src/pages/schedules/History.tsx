import { useSignal } from "@preact/signals";
import { api, query } from "../../core/api";
import { money } from "../../core/format";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Await, Card, Empty, StatusLight, Time } from "../../ui/parts";
import { JOB_NEWS, jobPath, type Delivery, type JobRun } from "./jobs";

const AT_FIRST = 20;
const KEPT = 500;

const TRIGGERS = {
  schedule: "On schedule",
  catch_up: "Late, after downtime",
  manual: "By hand",
  webhook: "By webhook",
};
const WAYS = { email: "Email", discord: "Discord", file: "File" };

function Delivered({ run, delivery }: { run: JobRun; delivery: Delivery }) {
  const { by, target, status, error } = delivery;
  const saved = by === "file" && status === "delivered" && run.cluster_id && target;
  return (
    <small class={status === "failed" ? "field-error" : "muted"}>
      {WAYS[by]} {saved ? "saved" : status}
      {target && ": "}
      {saved ? (
        <a href={href("workspaces", run.cluster_id!, ...saved.split("/"))}>{target}</a>
      ) : (
        target
      )}
      {error && `. ${error}`}
    </small>
  );
}

function Entry({ run }: { run: JobRun }) {
  return (
    <li>
      <div class="row">
        <StatusLight status={run.status} />
        <span class="muted grow">
          {TRIGGERS[run.trigger]}, <Time at={run.due_at} />
          {run.mission_id && ` · ${money(run.cost_usd)}`}
        </span>
        {run.mission_id && <a href={href("missions", run.mission_id)}>Open mission</a>}
      </div>
      <p class="job-summary">{run.detail ?? run.output_summary}</p>
      {run.deliveries.map((delivery) => (
        <Delivered key={delivery.by} run={run} delivery={delivery} />
      ))}
    </li>
  );
}

export function History({ id }: { id: string }) {
  const most = useSignal(AT_FIRST);
  const limit = most.value;
  const history = useResource(
    () => api.get<{ runs: JobRun[] }>(`${jobPath(id)}/runs${query({ limit })}`),
    [id, limit],
    JOB_NEWS,
  );
  const more = history.data.value?.runs.length === AT_FIRST && limit < KEPT;

  return (
    <Card
      flush
      title="History"
      actions={more && <Button onClick={() => (most.value = KEPT)}>Show all</Button>}
    >
      <Await from={history}>
        {({ runs }) =>
          runs.length === 0 ? (
            <Empty icon="history" title="No runs yet">
              Run now tries the job without waiting for its time.
            </Empty>
          ) : (
            <ul class="job-list" aria-label="History">
              {runs.map((run) => (
                <Entry key={run.id} run={run} />
              ))}
            </ul>
          )
        }
      </Await>
    </Card>
  );
}
