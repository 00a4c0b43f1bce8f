import { clock, count, duration, money, plural, words } from "../../core/format";
import { href } from "../../core/tabs";
import { hasEnded, type Run } from "../../core/types";
import { Icon } from "../../ui/Icon";
import { Markdown } from "../../ui/Markdown";
import { Badge, Card, Notice, StatusLight } from "../../ui/parts";
import { Activity, Elapsed, Fold, Light, Verbatim } from "./bits";
import { parsedArguments, type ModelCall, type RunLog, type ToolCall } from "./journal";

interface Context {
  log: RunLog;
  runs: Run[];
  linkTo: (run: number) => string;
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
      {call.result && (
        <Part label={call.status === "failed" ? "Error" : "Result"} text={call.result} />
      )}
      {runs
        .filter(({ id }) => call.children.includes(id))
        .map((child) => (
          <div key={child.id} class="run-part">
            <p>
              <a href={linkTo(child.id)}>{child.agent_name}</a>{" "}
              <StatusLight status={child.status} />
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
  const summary = (
    <>
      <Icon name="chevron" />
      <Light status={call.status} />
      <code class="clip">{call.name}</code>
      <span class="clip run-gist">{gist}</span>
      {call.status === "waiting" && <Badge tone="warn">Needs approval</Badge>}
      {call.status === "failed" && <Badge tone="bad">Failed</Badge>}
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

function Turn({ call, ...context }: Context & { call: ModelCall }) {
  const { log } = context;
  void log.version.value;
  const { usage, reply, costUsd } = call;
  const text = reply?.text ?? (call.status === "failed" ? "" : log.draftOf(call));

  return (
    <li class="run-step">
      <div class="row">
        <h3>Turn {call.turn}</h3>
        {call.attempt > 1 && <Badge tone="warn">Attempt {call.attempt}</Badge>}
        {call.status !== "completed" && <StatusLight status={call.status} />}
        <small class="muted run-step-figures">
          <Elapsed from={call.start} to={call.end} />
          {usage &&
            ` · ${usage.estimated ? "at most " : ""}${count(usage.input)} in, ${count(usage.output)} out`}
          {costUsd !== undefined && ` · ${money(costUsd)}`}
        </small>
      </div>
      {reply?.reasoning && (
        <Fold summary="Reasoning">{() => <Verbatim text={reply.reasoning!} />}</Fold>
      )}
      {text && <Markdown text={text} topLevel={4} />}
      {reply?.cut_off && <Notice tone="warn">The reply was cut off at its token limit.</Notice>}
      {call.retryMs !== undefined && (
        <Notice tone="warn">
          {call.error}
          <div class="muted">Next attempt after {duration(call.retryMs)}.</div>
        </Notice>
      )}
      {call.tools.map((tool, at) => (
        <Tool key={at} call={tool} {...context} />
      ))}
    </li>
  );
}

/** Everything that one run was told, said and did. */
export function RunDetail({ run, ...context }: Context & { run: Run }) {
  const { log } = context;
  void log.version.value;
  const { prompt } = log;
  const facts = {
    Role: run.role,
    Model: run.model && `${run.model} at ${run.provider}`,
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
          <StatusLight status={run.status} />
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
      {prompt && (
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
        {log.steps.map((step) =>
          step.kind === "model" ? (
            <Turn key={step.id} call={step} {...context} />
          ) : (
            <li key={step.id} class="run-step">
              <Notice tone="warn">
                Interrupted at {clock(step.start)}: its worker was lost. It resumes from its last
                saved step.
              </Notice>
            </li>
          ),
        )}
      </ol>
      {["queued", "waiting"].includes(run.status) && <Activity run={run} log={log} />}
      {run.error && (
        <Notice tone={run.status === "failed" ? "bad" : "warn"}>
          <strong>{words(run.status)}.</strong> {run.error}
        </Notice>
      )}
    </Card>
  );
}
