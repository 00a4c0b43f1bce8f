/** Templates that fit a mission's goal. The goal is matched in the browser, and is sent nowhere. */
import { useSignal, type Signal } from "@preact/signals";
import { Button } from "../../ui/Button";
import { spelled } from "../../ui/Exact";
import { Offer } from "./Offer";
import { suggest } from "./search";
import { previewAddress, refreshTeams, useCatalogue, type Entry } from "./templates";

const MOST = 2;

interface Props {
  goal: Signal<string>;
  /** The cluster that the mission would go to now. */
  cluster: string | null;
  onChoose: (cluster: string) => void;
}

export function Suggestions({ goal, cluster, onChoose }: Props) {
  const entries = useCatalogue().data.value?.templates ?? [];
  const previewed = useSignal<Entry | null>(null);
  const dismissed = useSignal(false);
  const fitting = suggest(entries, goal.value, MOST);
  const settled = fitting.some(({ installed }) => installed && installed === cluster);

  async function choose(id: string) {
    await refreshTeams();
    previewed.value = null;
    onChoose(id);
  }

  return (
    <>
      {fitting.length > 0 && !settled && !dismissed.value && (
        <div class="template-suggestions" role="group" aria-label="Suggested templates">
          <ul>
            {fitting.map((entry) => (
              <li key={previewAddress(entry)} class="row">
                <span class="clip grow" title={entry.description ?? undefined}>
                  <span class="muted">A team for this:</span> <strong>{spelled(entry.name)}</strong>
                </span>
                {entry.installed ? (
                  <Button onClick={() => choose(entry.installed!)}>Use this team</Button>
                ) : (
                  <Button needs="admin" onClick={() => (previewed.value = entry)}>
                    Preview template
                  </Button>
                )}
              </li>
            ))}
          </ul>
          <Button
            kind="quiet"
            icon="close"
            label="Hide suggestions"
            onClick={() => (dismissed.value = true)}
          />
        </div>
      )}
      {previewed.value && (
        <Offer
          source={previewed.value}
          onClose={() => (previewed.value = null)}
          next={({ cluster_id }) => (
            <Button kind="primary" onClick={() => choose(cluster_id)}>
              Give it this mission
            </Button>
          )}
        />
      )}
    </>
  );
}
