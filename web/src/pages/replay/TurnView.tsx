import type { ComponentChildren } from "preact";
import { bytes, count, money, words } from "../../core/format";
import { Markdown } from "../../ui/Markdown";
import { Badge, Notice } from "../../ui/parts";
import { Fold, Verbatim } from "../missions/bits";
import type { Call, Turn } from "./turns";

function Labelled({ label, text }: { label: string; text: string }) {
  return (
    <div class="run-part">
      <small class="muted">{label}</small>
      <Verbatim text={text} />
    </div>
  );
}

/** A line for each argument, unless the model wrote something else than an object. */
function readable(given: string): string {
  try {
    const value: unknown = JSON.parse(given);
    if (!value || typeof value !== "object" || Array.isArray(value)) return given;
    return Object.entries(value)
      .map(([name, part]) => `${name}: ${typeof part === "string" ? part : JSON.stringify(part)}`)
      .join("\n");
  } catch {
    return given;
  }
}

function CallView({ call }: { call: Call }) {
  const { name, result, result_bytes, failed, decisions } = call;
  const cut = result_bytes ? `: the start of ${bytes(result_bytes)}` : "";
  return (
    <div class="stack replay-call">
      <div class="row">
        <code>{name}</code>
        {decisions.map(({ decision, by }) => (
          <Badge>{words(decision) + (by ? ` by ${by}` : "")}</Badge>
        ))}
        {failed && <Badge tone="bad">Failed</Badge>}
        {result === null && <Badge tone="warn">No result came</Badge>}
      </div>
      {readable(call.arguments) && <Labelled label="Arguments" text={readable(call.arguments)} />}
      {result && <Labelled label={(failed ? "Error" : "Result") + cut} text={result} />}
    </div>
  );
}

/** All that a model was newly told, said and did in one turn. Its children are actions. */
export function TurnView({ turn, children }: { turn: Turn; children?: ComponentChildren }) {
  const { usage, check } = turn;
  return (
    <div class="stack">
      <div class="row">
        <h3>
          {turn.step_label ?? turn.agent_name}, turn {turn.turn}
        </h3>
        {turn.inherited && <Badge title="The earlier mission's work">Inherited</Badge>}
        <small class="muted replay-figures">
          {turn.model}
          {usage && ` · ${count(usage.input)} in, ${count(usage.output)} out`} ·{" "}
          {money(turn.cost_usd)}
        </small>
        {children}
      </div>
      {turn.system && <Fold summary="System prompt">{() => <Verbatim text={turn.system!} />}</Fold>}
      {turn.task && <Labelled label="Task" text={turn.task} />}
      {turn.instruction && <Labelled label="Your instruction" text={turn.instruction} />}
      {turn.failures.map((failure) => (
        <Notice tone="warn">{failure}</Notice>
      ))}
      {turn.reasoning && (
        <Fold summary="Reasoning">{() => <Verbatim text={turn.reasoning!} />}</Fold>
      )}
      {turn.text && <Markdown text={turn.text} topLevel={4} />}
      {turn.text === null && <p class="muted">No reply came.</p>}
      {turn.calls.map((call, at) => (
        <CallView key={at} call={call} />
      ))}
      {check && (
        <Notice tone={check.outcome === "passed" ? "good" : "warn"}>
          <strong>Check: {words(check.outcome).toLowerCase()}.</strong>{" "}
          {check.checks.flatMap(({ passed, detail }) => (passed ? [] : [detail])).join(" ")}
        </Notice>
      )}
    </div>
  );
}
