/** Small pieces that the views of a mission share. */
import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { pending } from "../../core/engine";
import { count, duration, words } from "../../core/format";
import { hasEnded, standingOf, type Run } from "../../core/types";
import { Notice, toneOf } from "../../ui/parts";
import { ApprovalCard } from "../oversight/ApprovalCard";
import { awaitsAnswer, type RunLog } from "./journal";
import { useNow } from "./watch";

/** How long something took, or has taken so far. */
export function Elapsed({ from, to }: { from: string | number; to?: string | number | null }) {
  const now = useNow(to == null, 1000);
  const ms = Math.max(0, +new Date(to ?? now) - +new Date(from));
  return <>{to == null && ms < 60_000 ? `${Math.floor(ms / 1000)} s` : duration(ms)}</>;
}

export function Light({ status }: { status: string }) {
  return (
    <span class={`status tone-${toneOf(status)}`} title={words(status)}>
      <span class="light" />
      <span class="unseen">{words(status)}</span>
    </span>
  );
}

/** Its contents, which may be long, are made only once it is opened. */
export function Fold(props: {
  summary: ComponentChildren;
  class?: string;
  children: () => ComponentChildren;
}) {
  const open = useSignal(false);
  return (
    <details class={props.class} onToggle={(event) => (open.value = event.currentTarget.open)}>
      <summary>{props.summary}</summary>
      {open.value && <div class="stack">{props.children()}</div>}
    </details>
  );
}

const FIRST_CHARACTERS = 20_000;

/** Text exactly as it was sent. */
export function Verbatim({ text }: { text: string }) {
  const whole = useSignal(false);
  const cut = !whole.value && text.length > FIRST_CHARACTERS;
  return (
    <>
      <pre class="mission-verbatim" tabIndex={0}>
        {cut ? text.slice(0, FIRST_CHARACTERS) : text}
      </pre>
      {cut && (
        <button type="button" class="button quiet" onClick={() => (whole.value = true)}>
          Show all {count(text.length)} characters
        </button>
      )}
    </>
  );
}

/** News of a run's models: a substitution, a failover and the like. */
export function Notices({ of }: { of: string[] | undefined }) {
  if (!of?.length) return null;
  return (
    <Notice tone="warn">
      {of.map((text) => (
        <p key={text}>{text}</p>
      ))}
    </Notice>
  );
}

export function Approvals({ missionId }: { missionId: string }) {
  const waiting = pending.data.value?.filter((approval) => approval.mission_id === missionId);
  return (
    <>
      {waiting?.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
    </>
  );
}

const waits: Record<string, string> = {
  children: "Waiting for its team",
  approval: "Waiting for your approval",
  retry: "Waiting to try the model again",
  budget: "Waiting for room in the budget",
  rate: "Waiting its turn",
  memory: "Searching memory",
};

/** Waiting for its team, or for memory, is ordinary work. Amber is kept for waits that may need a person. */
export const lightOf = (run: Run): string =>
  run.status === "waiting" && ["children", "memory"].includes(run.waiting_for ?? "")
    ? "working"
    : standingOf(run);

const LINE_CHARACTERS = 160;

/** One line on a run: what it is writing or doing, or else how it ended. */
export function Activity({ run, log }: { run: Run; log: RunLog }) {
  void log.version.value;
  const call = log.latest;
  const draft = call?.status === "running" && !hasEnded(run.status) ? log.draftOf(call) : "";

  if (draft)
    return (
      <span class="clip mission-tail">
        <bdi>{draft.slice(-LINE_CHARACTERS)}</bdi>
      </span>
    );
  const text = hasEnded(run.status) ? (run.error ?? run.result ?? "") : doing(run, log);
  return (
    <span class="clip muted" title={run.waiting_why ?? undefined}>
      {text.slice(0, LINE_CHARACTERS).replace(/^#+ |\*\*|`/gm, "")}
    </span>
  );
}

function doing(run: Run, { latest, tools }: RunLog): string {
  if (run.conducts) return "Waiting for its steps";
  if (run.status === "queued") return "Waiting for a worker";
  if (run.status === "waiting" && run.waiting_for === "rate" && run.waiting_why)
    return `${waits.rate}: ${run.waiting_why}`;
  if (run.status === "waiting" && tools.some(awaitsAnswer)) return "Waiting for your answer";
  if (run.status === "waiting") return waits[run.waiting_for ?? ""] ?? "Waiting";
  if (latest?.status === "running") return `Asking ${latest.model}`;
  const tool = tools.find(({ status }) => status === "running");
  return tool ? `Using ${tool.name}` : "Working";
}
