import { api, query } from "../../core/api";
import { useResource } from "../../core/resource";
import { Notice } from "../../ui/parts";

interface Drifter {
  agent_id: string;
  name: string;
  flags: { text: string }[];
}

/** A warning for each agent, or for the one, whose latest missions differ from those before. */
export function Drift({ agentId }: { agentId?: string }) {
  const agents = useResource(
    () => api.get<Drifter[]>("/drift" + query({ agent_id: agentId })),
    [agentId],
    { every: 60_000 },
  );
  return (
    <>
      {agents.data.value
        ?.filter(({ flags }) => flags.length > 0)
        .map(({ agent_id, name, flags }) => (
          <Notice key={agent_id} tone="warn">
            <strong>{name} has drifted.</strong> {flags.map(({ text }) => text).join(" ")}
          </Notice>
        ))}
    </>
  );
}
