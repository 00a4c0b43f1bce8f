import { useSignal } from "@preact/signals";
import { plural } from "../../core/format";
import { href } from "../../core/tabs";
import type { Mission } from "../../core/types";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Badge, Notice } from "../../ui/parts";
import { FileLink, PageLink } from "./links";
import type { Citation, Passage } from "./receipt";

const FIRST_SHOWN = 6;

const labels: Record<Citation["status"], string> = {
  verified: "Verified",
  misattributed: "Other source",
  own_words: "Its own words",
  not_found: "Not found",
  unread: "Never read",
  unchecked: "Not checked",
};

function Source({ passage, mission }: { passage: Passage; mission: Mission }) {
  const { source, kind, place, mission_id } = passage;
  return (
    <p>
      {kind === "file" && mission_id === mission.id ? (
        <FileLink cluster={mission.cluster_id} path={source} />
      ) : (
        <PageLink url={source} />
      )}
      {place && `, ${place}`}
      {kind === "search" && " (a search engine's excerpt)"}
      {kind === "memory" && source !== "memory" && " (from memory)"}
    </p>
  );
}

function Found({ citation, mission }: { citation: Citation; mission: Mission }) {
  const { passage, quote, source, file, verified, status, why } = citation;
  return (
    <div class="stack">
      <Notice tone={verified ? "good" : "warn"}>
        <strong>{labels[status]}.</strong> {why}
      </Notice>
      <h3>What {file ?? "the result"} says</h3>
      <p class="proof-passage">
        “{quote}” <span class="muted">({source})</span>
      </p>
      {passage && (
        <>
          <h3>{status === "not_found" ? "The nearest passage" : "The passage, as it was read"}</h3>
          <Source passage={passage} mission={mission} />
          <p class="proof-passage">
            {passage.before}
            <mark class={verified ? "tone-good" : "tone-warn"}>{passage.text}</mark>
            {passage.after}
          </p>
          <small class="muted">
            <a href={href("missions", passage.mission_id, passage.run_id)}>The run that read it</a>
            {passage.sha256 && [" · SHA-256 ", <code>{passage.sha256}</code>]}
          </small>
        </>
      )}
    </div>
  );
}

/** The unverified come first, and are never among those folded away. */
export function Citations({ all, mission }: { all: Citation[]; mission: Mission }) {
  const chosen = useSignal<Citation | null>(null);
  const whole = useSignal(false);
  const doubted = all.filter(({ verified }) => !verified);
  const sorted = [...doubted, ...all.filter(({ verified }) => verified)];
  const shown = whole.value ? sorted : sorted.slice(0, Math.max(FIRST_SHOWN, doubted.length));
  const closeOnLink = ({ target }: Event) => {
    if ((target as Element).closest("a:not([target])")) chosen.value = null;
  };

  if (all.length === 0) return null;
  return (
    <div class="proof-citations">
      <small class="muted">
        {all.length - doubted.length} of {plural(all.length, "quote")} verified against what was
        read
      </small>
      <ul aria-label="Citations">
        {shown.map((citation) => (
          <li>
            <button type="button" aria-haspopup="dialog" onClick={() => (chosen.value = citation)}>
              <Badge tone={citation.verified ? "good" : "bad"}>{labels[citation.status]}</Badge>
              <span class="clip">“{citation.quote}”</span>
              <span class="clip muted">{citation.source}</span>
            </button>
          </li>
        ))}
      </ul>
      {shown.length < all.length && (
        <Button kind="quiet" onClick={() => (whole.value = true)}>
          Show all {all.length} quotes
        </Button>
      )}
      {chosen.value && (
        <Dialog title="Citation" onClose={() => (chosen.value = null)}>
          <div onClick={closeOnLink}>
            <Found citation={chosen.value} mission={mission} />
          </div>
        </Dialog>
      )}
    </div>
  );
}
