/** Each agent's voice, and the engines that there are. */
import { useSignal } from "@preact/signals";
import type { Agent } from "../../core/types";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Badge, Card } from "../../ui/parts";
import { Table } from "../../ui/Table";
import type { Voices } from "./speech";
import { enginesOf, VoiceForm } from "./VoiceForm";

function Engines({ voices }: { voices: Voices }) {
  const rows = [
    ...voices.transcribe.engines.map((engine) => ({ ...engine, job: "Hears" })),
    ...voices.speak.engines.map((engine) => ({ ...engine, job: "Speaks" })),
  ];
  return (
    <Card title="Engines">
      <ul class="stack voice-engines" aria-label="Engines">
        {rows.map(({ id, job, name, local, ready, problem }) => (
          <li key={`${job}/${id}`}>
            <div class="row">
              <strong>{name}</strong>
              <span class="muted grow">
                {job}, {local ? "on this machine" : "in the cloud"}
              </span>
              <Badge tone={ready ? "good" : "warn"}>{ready ? "Ready" : "Not set up"}</Badge>
            </div>
            {problem && <p class="muted">{problem}</p>}
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Casting({ agents, voices }: { agents: Agent[]; voices: Voices }) {
  const editing = useSignal<Agent | null>(null);
  const close = () => (editing.value = null);
  const engineOf = ({ voiceEngine }: Agent) =>
    enginesOf(voices, voiceEngine).find(([id]) => id === (voiceEngine ?? ""))?.[1];

  return (
    <>
      <Engines voices={voices} />
      <Card title="Agents" flush>
        <Table
          label="Agents’ voices"
          rows={agents}
          keyOf={({ id }) => id}
          empty={<p class="card-body muted">No agents yet.</p>}
          columns={[
            { title: "Agent", kind: "main", cell: ({ name }) => name },
            { title: "Engine", cell: engineOf },
            { title: "Voice", minor: true, cell: ({ voiceId }) => voiceId || "The default" },
            {
              title: "Actions",
              kind: "actions",
              cell: (agent) => (
                <Button
                  needs="admin"
                  kind="quiet"
                  icon="edit"
                  label={`Change the voice of ${agent.name}`}
                  onClick={() => (editing.value = agent)}
                />
              ),
            },
          ]}
        />
      </Card>
      {editing.value && (
        <Dialog title={`${editing.value.name}’s voice`} onClose={close}>
          <VoiceForm agent={editing.value} voices={voices} onSaved={close} />
        </Dialog>
      )}
    </>
  );
}
