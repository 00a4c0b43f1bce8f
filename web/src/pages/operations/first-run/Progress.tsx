/** Step 3: the mission's runs as they go, then its result or why it has none. */
import { api, fetchRaw, path } from "../../../core/api";
import { money } from "../../../core/format";
import { useResource } from "../../../core/resource";
import { href } from "../../../core/tabs";
import { hasEnded, standingOf, type Mission, type Run } from "../../../core/types";
import { Button } from "../../../ui/Button";
import { Await, Notice, StatusLight } from "../../../ui/parts";
import { remember } from "./guide";

const MOST_FILES = 3;
const MOST_PREVIEWED_BYTES = 64 * 1024;

/** File times can be a little behind the engine's clock. */
const CLOCK_SLACK_MS = 1000;

function Runs({ mission, under }: { mission: Mission; under: Run["id"] | null }) {
  const runs = mission.runs?.filter(({ parent_id }) => parent_id === under) ?? [];
  if (runs.length === 0) return null;
  return (
    <ul class="first-runs" aria-label={under === null ? "Runs" : undefined}>
      {runs.map((run) => (
        <li key={run.id}>
          <div class="first-run">
            <a class="clip" href={href("missions", mission.id, run.id)}>
              {run.agent_name}
            </a>
            <span class="muted clip">{run.task}</span>
            <StatusLight status={standingOf(run)} />
          </div>
          <Runs mission={mission} under={run.id} />
        </li>
      ))}
    </ul>
  );
}

/** The workspace's files that changed during the mission, with the text of short Markdown ones. */
async function filesOf({ cluster_id, created_at, finished_at }: Mission) {
  const folder = path`/clusters/${cluster_id}/files`;
  const all = await api.all<{ path: string; size: number; modified_at: string }>(folder);
  const during = (time: number) =>
    time >= Date.parse(created_at) - CLOCK_SLACK_MS && time <= Date.parse(finished_at!);
  const written = all.filter(({ modified_at }) => during(Date.parse(modified_at)));

  return Promise.all(
    written.slice(0, MOST_FILES).map(async (file) => {
      const readable = /\.(md|txt)$/i.test(file.path) && file.size <= MOST_PREVIEWED_BYTES;
      const address = `${folder}/${file.path.split("/").map(encodeURIComponent).join("/")}`;
      return { name: file.path, text: readable ? await (await fetchRaw(address)).text() : "" };
    }),
  );
}

function Result({ mission }: { mission: Mission }) {
  const code = useResource(() => import("../../../ui/Markdown"));
  const files = useResource(() => filesOf(mission), [mission.id]);

  return (
    <Await from={code}>
      {({ Markdown }) => (
        <>
          <Markdown text={mission.result ?? ""} topLevel={4} />
          <Await from={files}>
            {(written) =>
              written.map(({ name, text }) => (
                <div class="first-file" key={name}>
                  <div class="ops-between">
                    <span class="mono clip">{name}</span>
                    <Button
                      kind="quiet"
                      icon="folder"
                      href={href("workspaces", mission.cluster_id, ...name.split("/"))}
                    >
                      Open the file
                    </Button>
                  </div>
                  {text && (
                    <div role="group" aria-label={name} tabIndex={0}>
                      <Markdown text={text} topLevel={4} />
                    </div>
                  )}
                </div>
              ))
            }
          </Await>
        </>
      )}
    </Await>
  );
}

interface Props {
  mission: Mission;
  onRetry: () => Promise<void>;
  onChangeModel: () => void;
}

export function Progress({ mission, onRetry, onChangeModel }: Props) {
  const { id, status } = mission;
  const stopped = hasEnded(status) && status !== "completed";

  return (
    <>
      <Runs mission={mission} under={null} />
      {status === "completed" && <Result mission={mission} />}
      {stopped && (
        <Notice tone={status === "cancelled" || mission.degraded ? "warn" : "bad"}>
          <strong>The mission did not finish.</strong> {mission.error}
        </Notice>
      )}
      <div class="row">
        <span class="muted grow first-cost">{money(mission.cost_usd)} spent</span>
        {status === "failed" && <Button onClick={onChangeModel}>Change the model or key</Button>}
        {status === "budget_exceeded" && (
          <Button href={href("hierarchy", mission.agent_id)}>Raise the budget</Button>
        )}
        <Button href={href("missions", id)}>Open the mission</Button>
        {!hasEnded(status) && (
          <Button kind="danger" onClick={() => api.post(path`/missions/${id}/cancel`)}>
            Cancel
          </Button>
        )}
        {stopped && (
          <Button kind="primary" onClick={onRetry}>
            Try again
          </Button>
        )}
        {status === "completed" && (
          <Button
            kind="primary"
            onClick={() => remember({ mission: undefined, provider: undefined })}
          >
            Finish
          </Button>
        )}
      </div>
    </>
  );
}
