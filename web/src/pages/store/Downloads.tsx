import { Button } from "../../ui/Button";
import { Await, Card, StatusLight, Time } from "../../ui/parts";
import { amount, isUnderWay, pullOf, type Pull, type Pulls } from "./store";

const MOST_ENDED = 3;

/** With no value until the size is known. */
export function Bar({ pull: { tag, completed_bytes, total_bytes } }: { pull: Pull }) {
  const percent = total_bytes
    ? Math.min(Math.floor(((completed_bytes ?? 0) / total_bytes) * 100), 100)
    : undefined;
  return (
    <div
      class="meter store-bar tone-busy"
      role="progressbar"
      aria-label={`Download of ${tag}`}
      aria-valuenow={percent}
    >
      <span style={{ width: `${percent ?? 0}%` }} />
    </div>
  );
}

function progressOf({ status, step, completed_bytes, total_bytes }: Pull): string {
  if (status === "queued") return "Waiting its turn";
  const done = total_bytes && `${amount(completed_bytes ?? 0)} of ${amount(total_bytes)}`;
  return [done, step].filter(Boolean).join(" · ") || "Starting";
}

function Download({ pull, pulls }: { pull: Pull; pulls: Pulls }) {
  const underWay = isUnderWay(pull);
  return (
    <li>
      <div class="row">
        <code class="clip grow" title={pull.tag}>
          {pull.tag}
        </code>
        {!underWay && (
          <small class="muted">
            <Time at={pull.created_at} />
          </small>
        )}
        <StatusLight status={pull.status} />
        {underWay && <Button onClick={() => pulls.cancel(pull.id)}>Cancel</Button>}
        {pull.status === "failed" && !pullOf(pulls, pull.tag) && (
          <Button onClick={() => pulls.start(pull.tag)}>Try again</Button>
        )}
      </div>
      {underWay && <Bar pull={pull} />}
      {underWay && <small class="muted">{progressOf(pull)}</small>}
      {pull.status === "failed" && <small class="field-error">{pull.error}</small>}
    </li>
  );
}

/** All that are under way, and the latest few that have ended. */
export function Downloads({ pulls }: { pulls: Pulls }) {
  if (!pulls.list.data.value?.length && !pulls.list.error.value) return null;
  return (
    <Card flush title="Downloads">
      <Await from={pulls.list}>
        {(all) => {
          const ended = all.filter((pull) => !isUnderWay(pull)).slice(0, MOST_ENDED);
          return (
            <ul class="store-downloads" aria-label="Downloads">
              {[...all.filter(isUnderWay).reverse(), ...ended].map((pull) => (
                <Download key={pull.id} pull={pull} pulls={pulls} />
              ))}
            </ul>
          );
        }}
      </Await>
    </Card>
  );
}
