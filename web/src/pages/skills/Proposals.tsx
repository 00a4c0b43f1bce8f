/** What agents offer for later missions. A person reads it, and decides. */
import { useRef } from "preact/hooks";
import { api, path } from "../../core/api";
import { agentName, proposals } from "../../core/engine";
import { href } from "../../core/tabs";
import type { Proposal } from "../../core/types";
import { Button } from "../../ui/Button";
import { Exact, ExactBlock } from "../../ui/Exact";
import { Await, Card, Empty, Time } from "../../ui/parts";
import { toastOutcome } from "../../ui/toast";
import { useSteady } from "../oversight/steady";
import { PowerBadges } from "./capabilities";

function Script({ description, payload, tool }: Proposal) {
  return (
    <>
      <p>
        <Exact text={description} />
      </p>
      {tool && <PowerBadges {...tool} />}
      <ExactBlock text={payload.code ?? ""} label="The code" />
      {payload.schema && <ExactBlock text={JSON.stringify(payload.schema)} label="Its arguments" />}
      {payload.previous_code && (
        <details>
          <summary>The code that it would replace</summary>
          <ExactBlock text={payload.previous_code} label="The present code" />
        </details>
      )}
    </>
  );
}

function Specialist({ agent_id, payload }: Proposal) {
  return (
    <>
      <p>
        A temporary helper completed this task as <Exact text={payload.role ?? ""} />. Approved, it
        becomes an agent with the models of {agentName(agent_id)}, which later missions can delegate
        to.
      </p>
      <ExactBlock text={payload.task ?? ""} label="Its task" />
      <p>Tools: {payload.skills?.join(", ") || "none"}</p>
    </>
  );
}

function titleOf({ type, name, payload }: Proposal): string {
  if (type === "specialist") return `Specialist: ${name}`;
  const language = payload.language ?? "python";
  return `${payload.previous_code ? "Change to" : "New skill"}: ${name} (${language})`;
}

function ProposalCard({ proposal }: { proposal: Proposal }) {
  const buttons = useRef<HTMLDivElement>(null);
  const steady = useSteady(buttons);

  async function decide(decision: "approved" | "rejected") {
    const route = path`/skills/proposals/${proposal.id}/resolve`;
    toastOutcome(`${proposal.name} is ${decision}.`, await api.post(route, { decision }));
    await proposals.refresh();
  }

  return (
    <Card title={titleOf(proposal)}>
      <div class="stack">
        <p class="muted">
          From {agentName(proposal.agent_id)}, in{" "}
          <a href={href("missions", proposal.mission_id)}>a mission</a>,{" "}
          <Time at={proposal.created_at} />
        </p>
        {proposal.type === "skill" ? <Script {...proposal} /> : <Specialist {...proposal} />}
        <div class="form-actions" ref={buttons}>
          <Button needs="admin" disabled={!steady} onClick={() => decide("rejected")}>
            Reject
          </Button>
          <Button
            needs="admin"
            kind="primary"
            disabled={!steady}
            onClick={() => decide("approved")}
          >
            Approve
          </Button>
        </div>
      </div>
    </Card>
  );
}

export function Proposals() {
  return (
    <Await from={proposals}>
      {(waiting) =>
        waiting.length ? (
          waiting.map((one) => <ProposalCard key={one.id} proposal={one} />)
        ) : (
          <Card>
            <Empty icon="stamp" title="No proposals are waiting">
              Scripts that agents write, and specialists that they recruit, wait here for you.
            </Empty>
          </Card>
        )
      }
    </Await>
  );
}

export const proposalsWaiting = (): number | undefined => proposals.data.value?.length;
