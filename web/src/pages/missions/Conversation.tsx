/** A conversation is a chain of missions, each given what was said before it. */
import { api, query } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { plural } from "../../core/format";
import { useResource, type Resource } from "../../core/resource";
import { hasEnded, type Mission } from "../../core/types";
import { Fold } from "./bits";
import { Exchange, WatchedExchange, type Watched } from "./Exchange";
import "./conversation.css";

/** Its missions, oldest first. Without an id, there are none yet. */
export function useConversation(id: string | null): Resource<Mission[]> {
  return useResource(
    async () =>
      id ? (await api.all<Mission>(`/missions${query({ conversation_id: id })}`)).reverse() : [],
    [id],
    { on: [CHANGED, "mission:finished"] },
  );
}

/** With `own`, it is seen from that mission's page, and what came before is folded away. */
export function Conversation({ missions, own }: { missions: Mission[]; own?: Watched }) {
  const draw = (mission: Mission) =>
    mission === missions.at(-1) || !hasEnded(mission.status) ? (
      <WatchedExchange key={mission.id} mission={mission} />
    ) : (
      <Exchange key={mission.id} mission={mission} />
    );
  if (!own) return <div class="conversation">{missions.map(draw)}</div>;

  const at = missions.findIndex(({ id }) => id === own.mission.id);
  const [earlier, later] = at < 0 ? [[], []] : [missions.slice(0, at), missions.slice(at + 1)];
  return (
    <div class="conversation">
      {earlier.length > 0 && (
        <Fold summary={plural(earlier.length, "earlier message")}>{() => earlier.map(draw)}</Fold>
      )}
      <Exchange {...own} own />
      {later.length > 0 && (
        <h3 class="conversation-later">{plural(later.length, "later message")}</h3>
      )}
      {later.map(draw)}
    </div>
  );
}
