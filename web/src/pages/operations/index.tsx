import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { agents, MISSION_EVENTS, pending } from "../../core/engine";
import { plural } from "../../core/format";
import { useResource } from "../../core/resource";
import { may } from "../../core/rights";
import { href } from "../../core/tabs";
import { hasEnded, type Mission, type Page } from "../../core/types";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { askToKill } from "../../ui/kill";
import { Await, Card, Empty, Notice, PageHead } from "../../ui/parts";
import { MissionTable } from "../missions/MissionTable";
import { Activity } from "./Activity";
import { AgentCards } from "./AgentCards";
import { FirstRun } from "./first-run/FirstRun";
import { guide, remember } from "./first-run/guide";
import { Infra } from "./Infra";
import "./operations.css";

const MOST_NAMED = 3;

function Approvals() {
  const waiting = pending.data.value ?? [];
  if (waiting.length === 0) return null;
  return (
    <Notice tone="warn">
      <strong>
        {plural(waiting.length, "request")} {waiting.length === 1 ? "waits" : "wait"} for your
        decision
      </strong>
      <ul class="ops-approvals">
        {waiting.slice(0, MOST_NAMED).map(({ id, agent_name, tool }) => (
          <li key={id}>
            <a href={href("oversight", id)}>
              {agent_name}: {tool}
            </a>
          </li>
        ))}
        {waiting.length > MOST_NAMED && (
          <li>
            <a href={href("oversight")}>{waiting.length - MOST_NAMED} more</a>
          </li>
        )}
      </ul>
    </Notice>
  );
}

/** Trying a tool needs no model, so it does not show that the engine is set up. */
const hasAnswered = ({ status, options }: Mission) =>
  status === "completed" && !options?.tried_tool;

const isUnderWay = ({ status, options }: Mission) => !hasEnded(status) && !options?.tried_tool;

async function anyAnswered(): Promise<boolean> {
  const { data, total } = await api.get<Page<Mission>>("/missions?status=completed&per_page=25");
  return data.some(hasAnswered) || total > data.length;
}

/** The newest missions, and whether any has ever completed. */
async function loadRecent(before?: { succeeded: boolean }) {
  const { data } = await api.get<Page<Mission>>("/missions?per_page=6");
  const succeeded =
    before?.succeeded || data.some(hasAnswered) || (data.length > 0 && (await anyAnswered()));
  return { missions: data, succeeded };
}

export default function Operations({ place }: PageProps) {
  const recent = useResource(loadRecent, [], { on: MISSION_EVENTS });
  const { missions, succeeded } = recent.data.value ?? {};
  const { dismissed, mission } = guide.value;
  const typedIn = useSignal(false);

  // A first mission sent from elsewhere, such as the terminal bar, leaves the guide nothing to ask.
  const overtaken = !mission && missions?.some(isUnderWay);

  // The guide stays past its own mission's end, so that the result can be read there.
  const needed = !overtaken && (!succeeded || missions?.some(({ id }) => id === mission));

  // Another mission, under way or done, must not take away what is being typed.
  const guiding = may("admin") && missions && !dismissed && (needed || typedIn.value);

  return (
    <>
      <PageHead title="Operations" about="What the team is doing, and what it costs.">
        {dismissed && succeeded === false && (
          <Button needs="admin" kind="quiet" onClick={() => remember({ dismissed: false })}>
            Show the guide
          </Button>
        )}
        <Button needs="operator everywhere" kind="danger" icon="stop" onClick={askToKill}>
          Stop all missions
        </Button>
        <Button
          needs="operator"
          kind={guiding ? "plain" : "primary"}
          icon="plus"
          href={`${href("missions")}?new`}
        >
          New mission
        </Button>
      </PageHead>
      <Approvals />
      {guiding && <FirstRun onInput={() => (typedIn.value = true)} />}
      {/* Before the first mission there is nothing to chart. */}
      {may("viewer everywhere") && missions && !(guiding && missions.length === 0) && (
        <Activity range={place.query.get("range")} />
      )}
      {(missions || recent.error.value) && (
        <section class="ops-section" aria-labelledby="ops-agents">
          <h2 id="ops-agents">Agents</h2>
          <Await from={agents}>{(all) => <AgentCards agents={all} />}</Await>
        </section>
      )}
      <Card
        flush
        title="Recent missions"
        actions={
          <Button kind="quiet" href={href("missions")}>
            All missions
          </Button>
        }
      >
        <Await from={recent}>
          {({ missions }) => (
            <MissionTable
              missions={missions}
              empty={
                <Empty icon="target" title="No missions yet">
                  Give an agent a goal, and it shows here.
                </Empty>
              }
            />
          )}
        </Await>
      </Card>
      {may("viewer everywhere") && <Infra />}
    </>
  );
}
