/** The pending requests. New ones join at the end, and one that has been decided keeps its place
 * for a moment, so that the list does not move under a finger. */
import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { api, path } from "../../core/api";
import { count } from "../../core/format";
import { href } from "../../core/tabs";
import type { Approval } from "../../core/types";
import { Card, Empty } from "../../ui/parts";
import { ApprovalCard } from "./ApprovalCard";
import { farewell } from "./decide";

const LINGER_MS = 3000;

/** Each card reads a mission and a file. */
const MOST_CARDS = 20;

function Slot(props: { approval: Approval; gone: boolean; onLeave: () => void }) {
  const { approval, gone } = props;
  const word = useSignal("No longer waiting.");

  useEffect(() => {
    if (!gone) return;
    const timer = setTimeout(props.onLeave, LINGER_MS);
    api.get<Approval>(path`/oversight/${approval.id}`).then(
      (decided) => (word.value = farewell(decided)),
      () => undefined, // the plain word will do
    );
    return () => clearTimeout(timer);
  }, [gone]);
  return <ApprovalCard approval={approval} farewell={gone ? word.value : undefined} />;
}

export function Waiting({ approvals }: { approvals: Approval[] }) {
  const slots = useRef(new Map<string, Approval>()).current;
  const departures = useSignal(0);
  const waiting = new Set(approvals.map(({ id }) => id));

  for (const approval of approvals.slice(0, MOST_CARDS)) slots.set(approval.id, approval);
  void departures.value; // draws again when one has left

  if (slots.size === 0)
    return (
      <Card>
        <Empty icon="check" title="Nothing is waiting for you">
          <span>
            Agents ask here when they have a question, before they delete a file, and whenever{" "}
            <a href={href("oversight", "policies")}>a policy</a> says so.
          </span>
        </Empty>
      </Card>
    );
  return (
    <div class="stack">
      {[...slots].map(([id, approval]) => (
        <Slot
          key={id}
          approval={approval}
          gone={!waiting.has(id)}
          onLeave={() => slots.delete(id) && departures.value++}
        />
      ))}
      {approvals.length > MOST_CARDS && (
        <p class="muted">{count(approvals.length - MOST_CARDS)} more will follow these.</p>
      )}
    </div>
  );
}
