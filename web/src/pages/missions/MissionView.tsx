/** One mission: #/missions/ID, or #/missions/ID/RUN for one of its runs. */
import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { query } from "../../core/api";
import { agentName, clusterName } from "../../core/engine";
import { count, duration, money, plural } from "../../core/format";
import { actorName } from "../../core/rights";
import { go, href, type Place } from "../../core/tabs";
import { hasEnded, standingOf, type Mission, type Run } from "../../core/types";
import { Button } from "../../ui/Button";
import { lazy } from "../../ui/lazy";
import {
  Await,
  Card,
  Empty,
  Meter,
  Notice,
  PageHead,
  Stat,
  StatusLight,
  Time,
} from "../../ui/parts";
import type { Point } from "../replay/ForkDialog";
import { askToCancel } from "./actions";
import { Approvals, Elapsed } from "./bits";
import { Composer } from "./Composer";
import { Conversation, useConversation } from "./Conversation";
import type { Watched } from "./Exchange";
import { missionTitle } from "./MissionTable";
import { RunDetail } from "./RunDetail";
import { RunGraph } from "./RunGraph";
import { RunTree } from "./RunTree";
import { lineageOf, runName } from "./tree";
import { useMission } from "./watch";

const Plans = lazy(async () => (await import("../plans/MissionPlans")).MissionPlans);
const Evidence = lazy(async () => (await import("./Evidence")).Evidence);
const Erase = lazy(async () => (await import("./Erase")).Erase);
const Checks = lazy(async () => (await import("../expect/Checks")).Checks);
const SaveCase = lazy(async () => (await import("../expect/CaseDialogs")).SaveCase);
const Debrief = lazy(async () => (await import("../memory/Debrief")).Debrief);
const ForkDialog = lazy(async () => (await import("../replay/ForkDialog")).ForkDialog);
const ForkOrigin = lazy(async () => (await import("../replay/Forks")).ForkOrigin);
const Forks = lazy(async () => (await import("../replay/Forks")).Forks);

function Crumbs({ links }: { links: [string, string][] }) {
  return (
    <nav class="mission-crumbs" aria-label="Lineage">
      <ol>
        {links.map(([to, label], at) => (
          <li key={to}>
            <a class="clip" href={to} aria-current={at === links.length - 1 ? "page" : undefined}>
              {label}
            </a>
          </li>
        ))}
      </ol>
    </nav>
  );
}

function Figures({ mission, runs }: { mission: Mission; runs: Run[] }) {
  const { cost_usd, budget_usd, tokens, budget_tokens, budget_secs } = mission;
  const running = runs.filter(({ status }) => status === "running").length;
  return (
    <section class="card mission-figures" aria-label="Figures">
      <Stat
        label="Status"
        value={<StatusLight status={standingOf(mission)} />}
        note={
          running
            ? `${running} of ${plural(runs.length, "run")} running`
            : plural(runs.length, "run")
        }
      />
      <div>
        <Stat
          label="Cost"
          value={money(cost_usd)}
          note={budget_usd == null ? "No cap" : `of ${money(budget_usd)}`}
        />
        {budget_usd != null && <Meter used={cost_usd} of={budget_usd} label="Budget used" />}
      </div>
      <Stat
        label="Tokens"
        value={count(tokens)}
        note={budget_tokens == null ? "No cap" : `of ${count(budget_tokens)}`}
      />
      <Stat
        label="Time"
        value={<Elapsed from={mission.created_at} to={mission.finished_at} />}
        note={budget_secs == null ? "No cap" : `of ${duration(budget_secs * 1000)}`}
      />
    </section>
  );
}

function EraseButton({ id, label = "Erase" }: { id: string; label?: string }) {
  const asking = useSignal(false);
  return (
    <>
      <Button needs="admin" icon="trash" onClick={() => (asking.value = true)}>
        {label}
      </Button>
      {asking.value && <Erase id={id} onClose={() => (asking.value = false)} />}
    </>
  );
}

function Erased({ mission, erased }: { mission: Mission; erased: NonNullable<Mission["erased"]> }) {
  const expired = erased.cause === "retention";
  return (
    <>
      <Crumbs
        links={[
          [href("missions"), "Missions"],
          [href("missions", mission.id), "Erased mission"],
        ]}
      />
      <PageHead
        title="Erased mission"
        about={
          <>
            {agentName(mission.agent_id)} in {clusterName(mission.cluster_id)} ·{" "}
            <Time at={mission.created_at} />
          </>
        }
      >
        {expired && <EraseButton id={mission.id} label="Erase its notes and lessons" />}
      </PageHead>
      <Notice>
        <span>
          Its words were erased{" "}
          {expired ? "when the retention period ran out" : `by ${actorName(erased.by)}`},{" "}
          <Time at={erased.at} />. Its outcome and cost remain.
        </span>
      </Notice>
      <Figures mission={mission} runs={mission.runs ?? []} />
    </>
  );
}

function Messages(own: Watched) {
  const { mission } = own;
  const conversation = useConversation(mission.conversation_id);
  const missions = conversation.data.value ?? [];
  const listedLast = missions.at(-1);
  const last = listedLast?.id === mission.id ? mission : listedLast;

  return (
    <Card
      title="Conversation"
      actions={
        <Button
          kind="quiet"
          icon="chat"
          href={href("chat", mission.agent_id) + query({ conversation: mission.conversation_id })}
        >
          Open as chat
        </Button>
      }
    >
      <Conversation missions={missions} own={own} />
      {hasEnded(mission.status) && (
        <Await from={conversation}>
          {() => (
            <Composer
              agentId={(last ?? mission).agent_id}
              last={last ?? mission}
              label="Follow-up message"
              onSent={(id) => go(href("missions", id))}
            />
          )}
        </Await>
      )}
    </Card>
  );
}

function Loaded({ mission, journal, place }: Watched & { place: Place }) {
  const runs = mission.runs ?? [];
  const wanted = place.parts[1];
  const run = runs.find(({ id }) => `${id}` === wanted);
  const graph = place.query.get("view") === "graph";
  const address = (parts: (string | number)[], asGraph = graph) =>
    href("missions", ...parts) + (asGraph ? "?view=graph" : "");
  const linkTo = (id: number) => address([mission.id, id]);
  const show = (asGraph: boolean) => go(address(place.parts, asGraph), { replace: true });
  const { analysis, department, retry_of } = mission.options ?? {};
  const planned = runs.some(({ step_label, conducts }) => step_label ?? conducts);
  const head = useRef<HTMLDivElement>(null);
  const packing = useSignal(false);
  const saving = useSignal(false);
  const forking = useSignal<Point | null>(null);

  useLayoutEffect(() => void head.current!.closest(".page")?.scrollTo(0, 0), [run === undefined]);

  return (
    <>
      <div class="mission-head" ref={head}>
        <Crumbs
          links={[
            [href("missions"), "Missions"],
            [address([mission.id]), missionTitle(mission)],
            ...(run ? lineageOf(run, runs) : []).map((one): [string, string] => [
              linkTo(one.id),
              runName(one),
            ]),
          ]}
        />
        <PageHead
          title={missionTitle(mission)}
          about={
            <>
              {runs[0]?.agent_name ?? agentName(mission.agent_id)} in{" "}
              <a href={href("missions") + query({ cluster: mission.cluster_id })}>
                {clusterName(mission.cluster_id)}
              </a>
              {department && ` · ${department}`} · <Time at={mission.created_at} />
              {mission.started_by?.includes(":") && ` · by ${actorName(mission.started_by)}`}
              {mission.mode === "fast" && " · Fast path"}
              {retry_of && [
                " · Retries ",
                <a href={href("missions", retry_of)}>an earlier mission</a>,
              ]}
            </>
          }
        >
          {!hasEnded(mission.status) && (
            <Button
              needs="operator"
              kind="danger"
              icon="stop"
              onClick={() => askToCancel(mission.id)}
            >
              Cancel mission
            </Button>
          )}
          {hasEnded(mission.status) && (
            <>
              <Button icon="play" href={href("missions", mission.id, "replay")}>
                Replay
              </Button>
              <Button
                needs="operator"
                icon="fork"
                onClick={() => (forking.value = run && !run.conducts ? { run_id: run.id } : {})}
              >
                Fork
              </Button>
              <Button icon="panel" href={href("missions", mission.id, "compare")}>
                Compare
              </Button>
              <Button
                needs="operator everywhere"
                icon="target"
                onClick={() => (saving.value = true)}
              >
                Save as a case
              </Button>
            </>
          )}
          {hasEnded(mission.status) && (
            <Button icon="shield" onClick={() => (packing.value = true)}>
              Evidence pack
            </Button>
          )}
          {hasEnded(mission.status) && <EraseButton id={mission.id} />}
        </PageHead>
      </div>
      {packing.value && <Evidence missionId={mission.id} onClose={() => (packing.value = false)} />}
      {saving.value && <SaveCase mission={mission} onClose={() => (saving.value = false)} />}
      {forking.value && (
        <ForkDialog mission={mission} at={forking.value} onClose={() => (forking.value = null)} />
      )}
      {mission.fork && <ForkOrigin id={mission.id} fork={mission.fork} />}
      <Figures mission={mission} runs={runs} />
      <Approvals missionId={mission.id} />
      {wanted && !run && <Notice tone="warn">This mission has no such run.</Notice>}
      {planned && !run && <Plans mission={mission} journal={journal} place={place} />}
      <div hidden={run !== undefined}>
        <Messages mission={mission} journal={journal} />
      </div>
      {journal.checked.value > 0 && !run && (
        <Checks runs={runs} journal={journal} linkTo={linkTo} />
      )}
      {mission.forks > 0 && !run && <Forks id={mission.id} />}
      {analysis && !run && <Debrief missionId={mission.id} />}
      <div class={`mission-runs ${run && !graph ? "split" : ""}`}>
        <Card
          title="Runs"
          flush
          actions={
            <>
              <Button kind="quiet" pressed={!graph} onClick={() => show(false)}>
                Tree
              </Button>
              <Button kind="quiet" pressed={graph} onClick={() => show(true)}>
                Graph
              </Button>
            </>
          }
        >
          {graph ? (
            <RunGraph runs={runs} chosen={run?.id} linkTo={linkTo} />
          ) : (
            <RunTree runs={runs} chosen={run?.id} linkTo={linkTo} journal={journal} />
          )}
        </Card>
        {run && (
          <RunDetail
            key={run.id}
            mission={mission}
            run={run}
            runs={runs}
            log={journal.run(run.id)}
            onFork={
              hasEnded(mission.status)
                ? (turn) => (forking.value = { run_id: run.id, turn })
                : undefined
            }
            linkTo={linkTo}
          />
        )}
      </div>
    </>
  );
}

export function MissionView({ id, place }: { id: string; place: Place }) {
  const { resource, journal } = useMission(id);
  if (resource.error.value?.status === 404)
    return (
      <Empty icon="search" title="There is no such mission">
        <Button href={href("missions")}>See all missions</Button>
      </Empty>
    );
  return (
    <Await from={resource}>
      {(mission) =>
        mission.erased ? (
          <Erased mission={mission} erased={mission.erased} />
        ) : (
          <Loaded mission={mission} journal={journal} place={place} />
        )
      }
    </Await>
  );
}
