/** One entry of the audit log. */
import { agentName } from "../../core/engine";
import { words } from "../../core/format";
import { actorName } from "../../core/rights";
import { href } from "../../core/tabs";
import { Dialog } from "../../ui/Dialog";
import { Icon } from "../../ui/Icon";
import { Badge, Notice } from "../../ui/parts";
import { Exact, ExactBlock } from "../../ui/Exact";

export interface Entry {
  seq: number;
  at: string;
  kind: string;
  actor: string;
  subject: string;
  mission_id: string | null;
  event: string | null;
  detail: Record<string, unknown> | null;
  content_hash: string;
  is_verified: boolean;
  awaits_signature: boolean;
  erased_by: number | null;
}

export const KINDS: Record<string, string> = {
  tool: "Tool",
  decision: "Decision",
  change: "Change",
  run: "Run",
  evidence: "Evidence pack",
  egress: "Egress",
  egress_blocked: "Blocked",
};

export const actorOf = ({ actor, kind }: Entry): string =>
  actor === "operator" || actor === "engine"
    ? words(actor)
    : /^(user|token):/.test(actor) && kind !== "run" && kind !== "tool"
      ? actorName(actor)
      : agentName(actor);

export function Proof({ entry }: { entry: Entry }) {
  if (entry.awaits_signature) return <Badge>Not signed yet</Badge>;
  return (
    <Badge tone={entry.is_verified ? "good" : "bad"}>
      <Icon name={entry.is_verified ? "check" : "alert"} />
      {entry.is_verified ? "Verified" : "Tampered"}
    </Badge>
  );
}

export function EntryDetails({ entry, onClose }: { entry: Entry; onClose: () => void }) {
  return (
    <Dialog kind="drawer" title={`Entry ${entry.seq}`} onClose={onClose}>
      {entry.awaits_signature ? (
        <Notice>
          This entry is newer than the signed head. Signing takes a moment; if it stays so, the
          engine has stopped signing, and Verify will say why.
        </Notice>
      ) : (
        !entry.is_verified && (
          <Notice tone="bad">
            No proof leads from this entry to a signed head: it, the log round it or the head has
            been changed. Verify finds where.
          </Notice>
        )
      )}
      <dl class="security-facts">
        <dt>Proof</dt>
        <dd>
          <Proof entry={entry} />
        </dd>
        <dt>Time</dt>
        <dd>{new Date(entry.at).toLocaleString()}</dd>
        <dt>Kind</dt>
        <dd>{KINDS[entry.kind] ?? entry.kind}</dd>
        <dt>Who</dt>
        <dd>{actorOf(entry)}</dd>
        <dt>Subject</dt>
        <dd>
          <Exact text={entry.subject} />
        </dd>
        {entry.mission_id && (
          <>
            <dt>Mission</dt>
            <dd>
              <p>
                <a href={href("missions", entry.mission_id)}>{entry.mission_id}</a>
              </p>
            </dd>
          </>
        )}
        <dt>Content hash</dt>
        <dd class="mono">{entry.content_hash}</dd>
      </dl>
      {entry.detail ? (
        <ExactBlock label="Content" text={JSON.stringify(entry.detail, null, 2)} />
      ) : entry.erased_by ? (
        <p class="muted">Its content was erased. Entry {entry.erased_by} says by whom.</p>
      ) : (
        <p class="muted">
          It has no content, or more than the 4 KB that is shown here.
          {entry.event && " The mission's journal has all of it."}
        </p>
      )}
    </Dialog>
  );
}
