import { Button } from "../../ui/Button";
import { Notice } from "../../ui/parts";
import { runNow, toggle, zoneName, type Job } from "./jobs";

export const scheduleOf = ({ schedule, cron_expr, timezone }: Job): string =>
  `${schedule ?? cron_expr} (${zoneName(timezone)})`;

export function Controls({ job }: { job: Job }) {
  return (
    <>
      <Button needs="operator" icon="play" onClick={() => runNow(job)}>
        Run now
      </Button>
      <Button needs="operator" icon={job.enabled ? "pause" : "check"} onClick={() => toggle(job)}>
        {job.enabled ? "Switch off" : "Switch on"}
      </Button>
    </>
  );
}

export function Trouble({ job: { disabled_reason, last_run } }: { job: Job }) {
  const undelivered = last_run?.deliveries.some(({ status }) => status === "failed");
  if (disabled_reason)
    return <Notice tone="warn">The engine switched this job off. {disabled_reason}</Notice>;
  return undelivered ? <Notice tone="warn">A delivery of its last result failed.</Notice> : null;
}

export const whyNoRuns = ({ enabled }: Job): string =>
  enabled ? "Its times have all passed." : "Switched off.";
