/** #/hierarchy is the chart, .../AGENT opens its drawer, ?new or ?new=ROLE adds one, and ?roles
 * lists the saved roles. .../AGENT?zap sends the agent a task. */
import { useSignal } from "@preact/signals";
import { agents, health } from "../../core/engine";
import { plural } from "../../core/format";
import { may } from "../../core/rights";
import { useSpending } from "../../core/spending";
import { go, href } from "../../core/tabs";
import type { Agent } from "../../core/types";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { Finder } from "../../ui/Finder";
import { Await, Empty, Notice, PageHead, Sections } from "../../ui/parts";
import { UnlockPrompt } from "../../ui/Unlock";
import { AgentDrawer } from "./AgentDrawer";
import { Chart } from "./Chart";
import "./hierarchy.css";
import { NewAgent } from "./NewAgent";
import { Roles } from "./Roles";
import { Zap } from "./Zap";

const CHART = href("hierarchy");
const ROLES = `${CHART}?roles`;
const NEW = `${CHART}?new`;

function Team({ place, all }: PageProps & { all: Agent[] }) {
  const search = useSignal("");
  const spentBy = useSpending();
  const [id] = place.parts;
  const open = all.find((agent) => agent.id === id);
  const zapping = place.query.has("zap");
  const close = () => go(CHART);

  return (
    <>
      {id && !open && (
        <Notice tone="warn">There is no agent “{id}”. It may have been deleted.</Notice>
      )}
      {health.data.value?.default_model === null && (
        <Notice tone="warn">
          Agents that name no model have none to use. <a href={href("providers")}>Set one up</a>.
        </Notice>
      )}
      {all.length === 0 ? (
        <Empty icon="tree" title="There are no agents">
          <Button needs="admin" href={NEW}>
            Create the first
          </Button>
        </Empty>
      ) : (
        <>
          <div class="row">
            <Finder label="Find an agent" text={search} />
            <span class="muted grow">{plural(all.length, "agent")}</span>
            {may("admin") && <span class="muted org-tip">Drag a card onto its new manager.</span>}
          </div>
          <Chart agents={all} spentBy={spentBy} search={search.value} />
        </>
      )}
      {open && zapping && <Zap key={id} agent={open} onClose={close} />}
      {open && !zapping && (
        <AgentDrawer key={id} agent={open} agents={all} spent={spentBy(open)} onClose={close} />
      )}
      {place.query.has("new") && (
        <NewAgent
          agents={all}
          from={place.query.get("new") ?? ""}
          onCreated={(made) => go(href("hierarchy", made), { replace: true })}
          onClose={close}
        />
      )}
    </>
  );
}

export default function Hierarchy({ place }: PageProps) {
  const onRoles = place.query.has("roles");

  return (
    <>
      <PageHead title="Hierarchy" about="Your agents, how each is set up, and who reports to whom.">
        <Button needs="admin" kind="primary" icon="plus" href={NEW}>
          New agent
        </Button>
      </PageHead>
      <Sections
        current={onRoles ? ROLES : CHART}
        links={[
          [CHART, "Chart"],
          [ROLES, "Roles"],
        ]}
      />
      <Await from={agents}>
        {(all) => (onRoles ? <Roles agents={all} /> : <Team place={place} all={all} />)}
      </Await>
      <UnlockPrompt />
    </>
  );
}
