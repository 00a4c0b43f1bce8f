/** The steps of a run that come between its model calls. */
import { bytes, clock, count, plural } from "../../core/format";
import { href } from "../../core/tabs";
import { lazy } from "../../ui/lazy";
import { Notice } from "../../ui/parts";
import { Elapsed, Fold, Notices, Verbatim } from "./bits";
import type { Compaction, Pause } from "./journal";

const CheckStep = lazy(async () => (await import("../expect/Checks")).CheckStep);

function losses({ cut, history_dropped, turns_dropped }: Compaction): string[] {
  const lines = cut.map(({ turn, name, bytes: whole, shown }) =>
    shown < whole
      ? `The output of ${name} in turn ${turn} was cut from ${bytes(whole)} to ${bytes(shown)}.`
      : `The image from ${name} in turn ${turn} was left out.`,
  );
  if (history_dropped)
    lines.push(`Left out so far: ${plural(history_dropped, "earlier message")}, oldest first.`);
  if (turns_dropped) lines.push(`Left out so far: ${plural(turns_dropped, "turn")}, oldest first.`);
  return lines;
}

function Compacted({ record }: { record: Compaction }) {
  const { limit, before, after } = record;
  return (
    <>
      <div class="row">
        <h3>Shortened the prompt</h3>
        <small class="muted run-step-figures">
          from about {count(before)} to {count(after)} tokens
        </small>
      </div>
      <p class="muted">
        It had to fit {limit ?? "the model"}. Only the model's view is shortened: the steps here
        stay whole.
      </p>
      <ul class="run-losses">
        {losses(record).map((line, at) => (
          <li key={at}>{line}</li>
        ))}
      </ul>
    </>
  );
}

function Body({ step }: { step: Pause }) {
  switch (step.kind) {
    case "interrupted":
      return (
        <Notice tone="warn">
          Interrupted at {clock(step.start)}: its worker was lost. It resumes from its last saved
          step.
        </Notice>
      );
    case "forked":
      return (
        <>
          <h3>Forked here</h3>
          <p class="muted">
            What came before is the work of{" "}
            <a href={href("missions", step.mission, step.run)}>an earlier mission</a>.
            {step.withdrawn && ` The agent no longer has ${step.withdrawn.join(", ")}.`}
          </p>
          {step.prompt !== undefined && (
            <Fold summary="Its prompt from here on">{() => <Verbatim text={step.prompt!} />}</Fold>
          )}
          {step.instruction && (
            <div class="run-part">
              <small class="muted">Your instruction</small>
              <Verbatim text={step.instruction} />
            </div>
          )}
        </>
      );
    case "waiting":
      return (
        <>
          <div class="row">
            <h3>{step.end === undefined ? "Waiting" : "Waited"} its turn</h3>
            <small class="muted run-step-figures">
              <Elapsed from={step.start} to={step.end} />
            </small>
          </div>
          <p class="muted">{step.why}.</p>
        </>
      );
    case "too_long":
      return (
        <Notice tone="warn">
          The prompt is too long for {step.limit}, which leaves it {count(step.room)} tokens.
        </Notice>
      );
    case "check_result":
      return <CheckStep result={step} />;
    case "compacted":
      return <Compacted record={step} />;
  }
}

export function PauseStep({ step }: { step: Pause }) {
  return (
    <li class="run-step">
      <Body step={step} />
      <Notices of={step.notices} />
    </li>
  );
}
