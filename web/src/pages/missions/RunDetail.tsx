import { count, duration, money, plural, words } from "../../core/format";
import { slotName } from "../../core/slots";
import { href } from "../../core/tabs";
import { hasEnded, standingOf, type Mission, type Run } from "../../core/types";
import { Button } from "../../ui/Button";
import { Icon } from "../../ui/Icon";
import { Markdown } from "../../ui/Markdown";
import { Badge, Card, Notice, StatusLight } from "../../ui/parts";
import { Proof } from "../proof/Proof";
import { Activity, Elapsed, Fold, Light, Notices, Verbatim } from "./bits";
import {
  awaitsAnswer,
  parsedArguments,
  type Failure,
  type ModelCall,
  type RunLog,
  type ToolCall,
  type Usage,
} from "./journal";
import { PauseStep } from "./Pauses";
import { Pictures } from "./Pictures";
import { Tries } from "./Tries";

interface Context {
  log: RunLog;
  runs: Run[];
  linkTo: (run: number) => string;
  /** Absent until the mission has ended. */
  onFork?: (turn: number) => void;
}

const asText = (value: unknown): string =>
  typeof value === "string" ? value : JSON.stringify(value, null, 2);

const SHORT_CHARACTERS = 60;

function Part({ label, text }: { label: string; text: string }) {
  const short = text.length <= SHORT_CHARACTERS && !text.includes("\n");
  return (
    <div class={`run-part ${short ? "short" : ""}`}>
      <small class="muted">{label}</small>
      {short ? <code>{text}</code> : <Verbatim text={text} />}
    </div>
  );
}

function ToolBody({ call, runs, linkTo }: Context & { call: ToolCall }) {
  const given = Object.entries(parsedArguments(call) ?? { Arguments: call.arguments });
  return (
    <>
      {given.map(([name, value]) => (
        <Part key={name} label={name} text={asText(value)} />
      ))}
      {call.decisions.map(({ decision, by, reason }) => (
        <p class="muted">
          Decision: {decision}
          {by && `, by ${by}`}
          {reason && `. ${reason}`}
        </p>
      ))}
      {call.standing && call.decisions.length === 0 && (
        <p class="muted">Nobody was asked: this tool is allowed for the rest of the mission.</p>
      )}
      {call.hooks.map(({ stage, ran = [], failed, text }) => (
        <>
          <p class="muted">
            Hooks {stage === "pre-tool" ? "before" : "after"} it:{" "}
            {ran
              .map(
                (one) => `${one.hook} ${one.failed ? "failed" : "passed"} in ${duration(one.ms)}`,
              )
              .join(", ") || "none finished"}
            .
          </p>
          {failed && stage === "post-tool" && <Part label="Hook's error" text={text} />}
        </>
      ))}
      <Tries tries={call.tries} runs={runs} linkTo={linkTo} />
      {call.result && (
        <Part label={call.status === "failed" ? "Error" : "Result"} text={call.result} />
      )}
      <Pictures images={call.image && [call.image]} />
      {runs
        .filter(({ id }) => call.children.includes(id))
        .map((child) => (
          <div key={child.id} class="run-part">
            <p>
              <a href={linkTo(child.id)}>{child.agent_name}</a>{" "}
              <StatusLight status={standingOf(child)} />
            </p>
            {hasEnded(child.status) && <Verbatim text={child.error ?? child.result ?? ""} />}
          </div>
        ))}
    </>
  );
}

function Tool(props: Context & { call: ToolCall }) {
  const { call, log } = props;
  void log.version.value;
  const gist = Object.values(parsedArguments(call) ?? [call.arguments])
    .map((value) => asText(value).slice(0, 120))
    .join(" · ");
  const stumbled = (stage: string) => call.hooks.some((run) => run.failed && run.stage === stage);
  const summary = (
    <>
      <Icon name="chevron" />
      <Light status={call.status} />
      <code class="clip">{call.name}</code>
      <span class="clip run-gist">{gist}</span>
      {call.image && <Badge>Image</Badge>}
      {call.status === "waiting" && (
        <Badge tone="warn">{awaitsAnswer(call) ? "Needs an answer" : "Needs approval"}</Badge>
      )}
      {call.status === "failed" && (
        <Badge tone="bad">{stumbled("pre-tool") ? "Vetoed" : "Failed"}</Badge>
      )}
      {stumbled("post-tool") && <Badge tone="warn">Hook failed</Badge>}
      <small>
        <Elapsed from={call.start} to={call.end} />
      </small>
    </>
  );
  return (
    <Fold class="run-tool" summary={summary}>
      {() => <ToolBody {...props} />}
    </Fold>
  );
}

function usageText({ input, output, cached, cache_write, reasoning, estimated }: Usage): string {
  const ofWhich = (parts: Record<string, number | undefined>) => {
    const told = Object.entries(parts).flatMap(([what, n]) => (n ? `${count(n)} ${what}` : []));
    return told.length > 0 ? ` (${told.join(", ")})` : "";
  };
  const taken = `${count(input)} in${ofWhich({ cached, "newly cached": cache_write })}`;
  return `${estimated ? "at most " : ""}${taken}, ${count(output)} out${ofWhich({ reasoning })}`;
}

function sequel({ retry_ms, overflow, learn, forget_reasoning }: Failure): string {
  if (retry_ms !== undefined) return `Next attempt after ${duration(retry_ms)}.`;
  if (overflow) return "The next attempt has a shorter prompt.";
  if (learn) return "The next attempt is adjusted to what this model accepts.";
  if (forget_reasoning) return "The next attempt leaves out the earlier reasoning.";
  return "This model is given up for this turn.";
}

function Turn({ call, run, ...context }: Context & { call: ModelCall; run: Run }) {
  const { log } = context;
  void log.version.value;
  const { usage, reply, failure, costUsd } = call;
  const mixed = log.steps.some((step) => step.kind === "model" && step.slot !== call.slot);
  // The failure that ended the run is told once, below the steps.
  const ended = call === log.latest && failure && run.error?.includes(failure.error);
  const text = reply?.text ?? (call.status === "failed" ? "" : log.draftOf(call));

  return (
    <li class="run-step">
      <div class="row">
        <h3>Turn {call.turn}</h3>
        {call.inherited && <Badge title="The earlier mission's work">Inherited</Badge>}
        {call.attempt > 1 && <Badge tone="warn">Attempt {call.attempt}</Badge>}
        {mixed && call.slot && (
          <span class="clip muted" title={`At ${call.provider}`}>
            {slotName(call.slot)} · {call.model}
          </span>
        )}
        {call.debugging && (
          <Badge tone="busy" title="Slot 2 has the turns until the failed tool works">
            Debugger
          </Badge>
        )}
        {call.status !== "completed" && <StatusLight status={call.status} />}
        <small class="muted run-step-figures">
          {call.inherited ? "Not paid again" : <Elapsed from={call.start} to={call.end} />}
          {usage && ` · ${usageText(usage)}`}
          {costUsd !== undefined && ` · ${money(costUsd)}`}
        </small>
        {context.onFork && call.attempt === 1 && (
          <Button
            needs="operator"
            kind="quiet"
            icon="fork"
            label={`Fork at turn ${call.turn}`}
            onClick={() => context.onFork!(call.turn)}
          />
        )}
      </div>
      <Notices of={call.notices} />
      {reply?.reasoning && (
        <Fold summary="Reasoning">{() => <Verbatim text={reply.reasoning!} />}</Fold>
      )}
      {text && <Markdown text={text} topLevel={4} />}
      {reply?.cut_off && <Notice tone="warn">The reply was cut off at its token limit.</Notice>}
      {failure && !ended && (
        <Notice tone="warn">
          {failure.error}
          <div class="muted">{sequel(failure)}</div>
        </Notice>
      )}
      {call.tools.map((tool, at) => (
        <Tool key={at} call={tool} {...context} />
      ))}
    </li>
  );
}

/** Everything that one run was told, said and did. */
export function RunDetail({ run, mission, ...context }: Context & { run: Run; mission: Mission }) {
  const { log } = context;
  void log.version.value;
  const { prompt } = log;
  const standing = standingOf(run);
  const told = log.steps.flatMap((step) => step.notices ?? []);
  const facts = {
    Step: run.step_label,
    Role: run.role,
    Version: run.agent_version,
    Model: run.model && `${run.model} at ${run.provider}`,
    Slot: run.slot && slotName(run.slot),
    Time: run.started_at && <Elapsed from={run.started_at} to={run.finished_at} />,
    Tokens: count(run.tokens),
    Cost: money(run.cost_usd),
  };

  return (
    <Card
      title={
        run.ephemeral ? (
          run.agent_name
        ) : (
          <a href={href("hierarchy", run.agent_id)}>{run.agent_name}</a>
        )
      }
      actions={
        <>
          {run.ephemeral && <Badge title="Recruited for this task alone">Helper</Badge>}
          <StatusLight status={standing} />
        </>
      }
    >
      <dl class="run-facts">
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      <Part label="Task" text={prompt?.task ?? run.task} />
      <Pictures images={prompt?.images} />
      {run.conducts && (
        <p class="muted">
          It asks no model: it stands for the {run.conducts}, whose steps do the work.
        </p>
      )}
      <Tries tries={log.tries} runs={context.runs} linkTo={context.linkTo} />
      {prompt && !prompt.only_call && !prompt.conducts && (
        <Fold summary={`System prompt and ${plural(prompt.tools.length, "tool")}`}>
          {() => (
            <>
              <Verbatim text={prompt.system} />
              <div class="row">
                {prompt.tools.map((name) => (
                  <Badge key={name}>{name}</Badge>
                ))}
              </div>
            </>
          )}
        </Fold>
      )}
      {prompt?.history && (
        <Fold summary={`${plural(prompt.history.length, "earlier message")} that it was given`}>
          {() =>
            prompt.history!.map(({ message, answer }) => (
              <>
                <Part label="Message" text={message} />
                <Part label="Answer" text={answer} />
              </>
            ))
          }
        </Fold>
      )}
      <ol class="run-steps" aria-label="Steps">
        {log.onlyCall && (
          <li class="run-step">
            <h3>One call, with no model</h3>
            <Tool call={log.onlyCall} {...context} />
          </li>
        )}
        {log.steps.map((step) =>
          step.kind === "model" ? (
            <Turn key={step.id} call={step} run={run} {...context} />
          ) : (
            <PauseStep key={step.id} step={{ ...step }} />
          ),
        )}
      </ol>
      {log.span && <Notices of={run.notices?.filter((text) => !told.includes(text))} />}
      {["queued", "waiting"].includes(run.status) && log.steps.at(-1)?.kind !== "waiting" && (
        <Activity run={run} log={log} />
      )}
      {run.error && (
        <Notice tone={standing === "failed" ? "bad" : "warn"}>
          <strong>{words(standing)}.</strong> {run.error}
        </Notice>
      )}
      {hasEnded(run.status) && <Proof mission={mission} runId={run.id} />}
    </Card>
  );
}
