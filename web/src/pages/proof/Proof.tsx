/** What goes under a result: its flags, its citations and its receipt. */
import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { api, path, query } from "../../core/api";
import { plural } from "../../core/format";
import { useResource } from "../../core/resource";
import type { Mission } from "../../core/types";
import { Await, Notice } from "../../ui/parts";
import { Fold } from "../missions/bits";
import { Citations } from "./Citations";
import type { Receipt } from "./receipt";
import { ReceiptLists, summaryOf } from "./ReceiptLists";
import "./proof.css";

interface Props {
  mission: Mission;
  /** Of a run that has ended. Without it, the whole mission has. */
  runId?: number;
}

const MOST_FLAGS = 5;

/** A quote's flag is shown as its citation. */
function Flags({ flags }: Pick<Receipt, "flags">) {
  const lines = flags.flatMap(({ kind, text }) =>
    kind === "unverified_quote" ? [] : [<p>{text}</p>],
  );
  const rest = lines.slice(MOST_FLAGS);

  if (lines.length === 0) return null;
  return (
    <Notice tone="bad">
      {lines.slice(0, MOST_FLAGS)}
      {rest.length > 0 && <Fold summary={plural(rest.length, "more file")}>{() => rest}</Fold>}
    </Notice>
  );
}

function Fetched({ mission, runId }: Props) {
  const resource = useResource(
    () => api.get<Receipt>(path`/missions/${mission.id}/receipt` + query({ run_id: runId })),
    [mission.id, runId],
  );
  return (
    <Await from={resource}>
      {(receipt) => (
        <>
          <Flags flags={receipt.flags} />
          <Citations all={receipt.citations} mission={mission} />
          <Fold summary={`Receipt: ${summaryOf(receipt)}`}>
            {() => <ReceiptLists receipt={receipt} mission={mission} />}
          </Fold>
        </>
      )}
    </Await>
  );
}

/** With `later` it asks only once it is in sight, since a conversation may be long. */
export function Proof({ later, ...props }: Props & { later?: boolean }) {
  const box = useRef<HTMLDivElement>(null);
  const seen = useSignal(!later);

  useEffect(() => {
    const watcher = new IntersectionObserver((changes) => {
      seen.value ||= changes.some(({ isIntersecting }) => isIntersecting);
    });
    watcher.observe(box.current!);
    return () => watcher.disconnect();
  }, []);

  return (
    <div class="proof" ref={box}>
      {seen.value && <Fetched {...props} />}
    </div>
  );
}
