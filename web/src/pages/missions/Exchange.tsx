/** One message of a conversation, and the mission's answer to it. */
import { agentName } from "../../core/engine";
import { money, words } from "../../core/format";
import { href } from "../../core/tabs";
import { hasEnded, standingOf, type Mission } from "../../core/types";
import { Icon } from "../../ui/Icon";
import { Markdown } from "../../ui/Markdown";
import { Notice, StatusLight, Time } from "../../ui/parts";
import { Proof } from "../proof/Proof";
import { Activity, Approvals, Fold, Light, lightOf, Notices, Verbatim } from "./bits";
import type { Journal } from "./journal";
import { Pictures } from "./Pictures";
import { runName } from "./tree";
import { useMission } from "./watch";

export interface Watched {
  mission: Mission;
  journal: Journal;
}

interface Props {
  mission: Mission;
  /** Without it there is no streamed text, and no list of files. */
  journal?: Journal;
  /** On the mission's own page, which shows its status, runs and approvals itself. */
  own?: boolean;
}

const MOST_AT_WORK = 5;
const MOST_NOTICES = 3;
const MOST_FILES = 30; // the receipt has them all

function AtWork({ mission, journal }: Watched) {
  const team = mission.runs?.filter((run) => run.parent_id && !hasEnded(run.status)) ?? [];
  if (team.length === 0) return null;
  return (
    <ul class="exchange-team" aria-label="At work">
      {team.slice(0, MOST_AT_WORK).map((run) => (
        <li key={run.id}>
          <Light status={lightOf(run)} />
          <a class="clip" href={href("missions", mission.id, run.id)}>
            {runName(run)}
          </a>
          <Activity run={run} log={journal.run(run.id)} />
        </li>
      ))}
      {team.length > MOST_AT_WORK && <li class="muted">and {team.length - MOST_AT_WORK} more</li>}
    </ul>
  );
}

function Writing({ mission, journal }: Watched) {
  const root = mission.runs?.[0];
  if (!root) return null;
  const log = journal.run(root.id);
  void log.version.value;
  const call = log.latest;
  const text = call?.reply?.text ?? (call?.status === "running" ? log.draftOf(call) : "");

  return (
    <>
      {text && <Markdown text={text} />}
      {(!text || call?.tools[0]) && <Activity run={root} log={log} />}
    </>
  );
}

/** Why it stopped, and what its runs had produced by then. */
function Stopped({ mission, journal, own }: Props) {
  const work = (mission.runs ?? []).flatMap((run) => {
    if (run.step_label && (run.result || !own)) return []; // the mission's page has it in the plan
    const log = journal?.run(run.id);
    const unsaved = log?.latest?.status === "cancelled" ? log.draftOf(log.latest) : "";
    const text = run.result || unsaved || run.partial;
    return text ? [{ run, text }] : [];
  });

  return (
    <>
      <Notice tone={standingOf(mission) === "failed" ? "bad" : "warn"}>
        <span class="exchange-error">{mission.error}</span>
      </Notice>
      {work.length > 0 && <h3>Work so far</h3>}
      {work.map(({ run, text }) =>
        work.length <= 3 || !run.parent_id ? (
          <div key={run.id} class="exchange-partial">
            <small class="muted">
              {runName(run)} · {words(run.status)}
            </small>
            <Markdown text={text} topLevel={4} />
          </div>
        ) : (
          <Fold key={run.id} summary={`${runName(run)} · ${words(run.status)}`}>
            {() => <Markdown text={text} topLevel={4} />}
          </Fold>
        ),
      )}
    </>
  );
}

function FileLinks({
  mission,
  files,
  label,
}: {
  mission: Mission;
  files: string[];
  label: string;
}) {
  if (files.length === 0) return null;
  return (
    <ul class="row exchange-files" aria-label={label}>
      {files.map((file) => (
        <li key={file}>
          <a class="button" href={href("workspaces", mission.cluster_id, ...file.split("/"))}>
            <Icon name="file" />
            <span class="clip">{file}</span>
          </a>
        </li>
      ))}
    </ul>
  );
}

const Files = ({ mission, journal }: Watched) => (
  <FileLinks
    mission={mission}
    files={journal.files.value.slice(-MOST_FILES)}
    label="Files written"
  />
);

function Enclosed({ journal }: { journal: Journal }) {
  void journal.version.value;
  return <Pictures images={journal.root?.prompt?.images} />;
}

/** What the runs were told of their models, each thing once. */
function ModelNews({ mission }: Props) {
  const news = [...new Set(mission.runs?.flatMap((run) => run.notices ?? []))];
  if (news.length <= MOST_NOTICES) return <Notices of={news} />;
  return (
    <Fold summary={`${news.length} notices about its models`}>{() => <Notices of={news} />}</Fold>
  );
}

export function Exchange({ mission, journal, own }: Props) {
  if (mission.erased)
    return (
      <article class="exchange">
        <p class="muted">This exchange was erased.</p>
      </article>
    );

  const ended = hasEnded(mission.status);
  const Answer = mission.options?.tried_tool ? Verbatim : Markdown;
  return (
    <article class="exchange">
      <div class="exchange-message">
        <div class="row">
          <strong>You</strong>
          <small class="muted">
            <Time at={mission.created_at} />
          </small>
        </div>
        <p tabIndex={mission.message.length > 200 ? 0 : undefined}>{mission.message}</p>
        <FileLinks
          mission={mission}
          files={mission.options?.context_files ?? []}
          label="Files attached"
        />
        {journal && <Enclosed journal={journal} />}
      </div>
      <div class="exchange-answer">
        <div class="row">
          <strong class="clip">
            {mission.runs?.[0]?.agent_name ?? agentName(mission.agent_id)}
          </strong>
          {!own && (
            <>
              {mission.status !== "completed" && <StatusLight status={standingOf(mission)} />}
              <small class="muted grow">{money(mission.cost_usd)}</small>
              <a class="muted exchange-link" href={href("missions", mission.id)}>
                Open mission
              </a>
            </>
          )}
        </div>
        <ModelNews mission={mission} />
        {mission.status === "completed" ? (
          <Answer text={mission.result ?? ""} />
        ) : ended ? (
          <Stopped mission={mission} journal={journal} own={own} />
        ) : (
          journal && <Writing mission={mission} journal={journal} />
        )}
        {!ended && !own && journal && <AtWork mission={mission} journal={journal} />}
        {!ended && !own && <Approvals missionId={mission.id} />}
        {journal && <Files mission={mission} journal={journal} />}
        {ended && <Proof mission={mission} later={!journal} />}
      </div>
    </article>
  );
}

/** Shows the mission as it was listed, until its runs and journal have come. */
export function WatchedExchange({ mission }: { mission: Mission }) {
  const { resource, journal } = useMission(mission.id);
  return <Exchange mission={resource.data.value ?? mission} journal={journal} />;
}
