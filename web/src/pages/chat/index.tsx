/** #/chat/AGENT carries on the agent's latest conversation; ?conversation=ID another, ?new a new one. */
import { api, query } from "../../core/api";
import { agents, setPaused } from "../../core/engine";
import { useResource } from "../../core/resource";
import { go, href } from "../../core/tabs";
import type { Agent, Mission, Page } from "../../core/types";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { Following } from "../../ui/Following";
import { Await, Empty, Notice, PageHead, StatusLight } from "../../ui/parts";
import { Composer } from "../missions/Composer";
import { Conversation, useConversation } from "../missions/Conversation";
import "./chat.css";

function Thread({ agent, conversationId }: { agent: Agent; conversationId: string | null }) {
  const conversation = useConversation(conversationId);

  async function onSent(missionId: string) {
    if (conversation.data.value?.length) return conversation.refresh();
    go(href("chat", agent.id) + query({ conversation: missionId }), { replace: true });
  }

  return (
    <Await from={conversation}>
      {(missions) => (
        <>
          {missions.length > 0 ? (
            <Following class="fill chat-messages" label="Messages" restart={missions.length}>
              <Conversation missions={missions} />
            </Following>
          ) : (
            <Empty icon="chat" title={`Start a conversation with ${agent.name}`}>
              Each message is a mission, and the agent is given what was said before.
            </Empty>
          )}
          {agent.status === "suspended" ? (
            <Notice tone="warn">
              {agent.name} is paused, and takes no messages.{" "}
              <Button
                needs="operator"
                onClick={() => setPaused(agent.id, false).then(agents.refresh)}
              >
                Resume
              </Button>
            </Notice>
          ) : (
            agent.degraded_reason && <Notice tone="warn">{agent.degraded_reason}</Notice>
          )}
          <Composer
            agentId={agent.id}
            last={missions.at(-1)}
            label="Message"
            autoFocus
            onSent={onSent}
          />
        </>
      )}
    </Await>
  );
}

/** Looked up once, so that a task sent from elsewhere does not swap the conversation being read. */
function Latest({ agent }: { agent: Agent }) {
  const latest = useResource<{ id: string | null }>(async (found) => {
    if (found) return found;
    const route = `/missions${query({ agent_id: agent.id, per_page: 1 })}`;
    return { id: (await api.get<Page<Mission>>(route)).data[0]?.conversation_id ?? null };
  });
  return <Await from={latest}>{({ id }) => <Thread agent={agent} conversationId={id} />}</Await>;
}

function Chooser({ all, unknown }: { all: Agent[]; unknown: boolean }) {
  return (
    <>
      <PageHead title="Chat" about="Choose an agent to talk to." />
      {unknown && <Notice tone="warn">There is no such agent.</Notice>}
      {all.length === 0 && (
        <Empty icon="tree" title="No agents yet">
          <Button href={href("hierarchy")}>Go to Hierarchy</Button>
        </Empty>
      )}
      <div class="grid">
        {all.map(({ id, name, role, status }) => (
          <a key={id} class="card chat-agent" href={href("chat", id)}>
            <strong class="clip">{name}</strong>
            <StatusLight status={status} />
            <span class="clip muted">{role}</span>
          </a>
        ))}
      </div>
    </>
  );
}

export default function Chat({ place }: PageProps) {
  const wanted = place.parts[0];
  const conversationId = place.query.get("conversation");

  return (
    <Await from={agents}>
      {(all) => {
        const agent = all.find(({ id }) => id === wanted);
        if (!agent) return <Chooser all={all} unknown={wanted !== undefined} />;
        return (
          <>
            <PageHead
              title={agent.name}
              about={[agent.role, agent.model].filter(Boolean).join(" · ")}
            >
              <Button
                kind="quiet"
                icon="history"
                href={href("missions") + query({ agent: agent.id })}
              >
                Past missions
              </Button>
              <Button needs="operator" icon="plus" href={`${href("chat", agent.id)}?new`}>
                New conversation
              </Button>
            </PageHead>
            {conversationId || place.query.has("new") ? (
              <Thread
                key={`${agent.id}/${conversationId}`}
                agent={agent}
                conversationId={conversationId}
              />
            ) : (
              <Latest key={agent.id} agent={agent} />
            )}
          </>
        );
      }}
    </Await>
  );
}
