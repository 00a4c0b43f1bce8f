/** Test Trace: the engine lists a provider's models, calls one, and asks it to use a tool. */
import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { api, asApiError, path } from "../../core/api";
import { duration } from "../../core/format";
import { withVault } from "../../core/vault";
import { Icon } from "../../ui/Icon";
import { Notice, type Tone } from "../../ui/parts";

interface Step {
  name: string;
  ok: boolean;
  ms: number;
  detail: string | null;
}

interface Passed {
  message: string;
  calls_tools?: boolean | null;
  steps?: Step[];
}

interface Report {
  tone: Tone;
  text: string;
  steps: Step[];
}

export function useTrace() {
  const report = useSignal<Report | "testing" | null>(null);
  const latest = useRef(0);

  function clear() {
    latest.current++;
    report.value = null;
  }

  /** `changes` are tried but not saved. It throws only if the engine refuses one of them. */
  async function run(providerId: string, changes: object = {}): Promise<void> {
    const mine = ++latest.current;
    const show = (next: Report | null) => mine === latest.current && (report.value = next);

    report.value = "testing";
    try {
      const route = path`/infra/providers/${providerId}/test`;
      const { message, calls_tools, steps } = await withVault(() =>
        api.post<Passed>(route, changes),
      );
      show({ tone: calls_tools ? "good" : "warn", text: message, steps: steps ?? [] });
    } catch (failure) {
      const { message, field, problem } = asApiError(failure);
      const steps = (problem?.steps as Step[] | undefined) ?? [];
      show(field ? null : { tone: "bad", text: message, steps });
      if (field) throw failure;
    }
  }

  return { report, run, clear };
}

function Steps({ steps, text }: Report) {
  return (
    <ol class="providers-steps" aria-label="Steps of the test">
      {steps.map(({ name, ok, ms, detail }, at) => (
        <li key={at} class={ok ? "tone-good" : "tone-warn"}>
          <Icon name={ok ? "check" : "close"} />
          <span>
            {name}
            <span class="unseen">{ok ? ": passed. " : ": failed. "}</span>{" "}
            {detail && !text.includes(detail) && <span class="muted">{detail}</span>}
          </span>
          <small class="muted">{duration(ms)}</small>
        </li>
      ))}
    </ol>
  );
}

export function Trace({ of }: { of: ReturnType<typeof useTrace> }) {
  const report = of.report.value;
  const box = useRef<HTMLDivElement>(null);

  useEffect(() => void (report && box.current?.scrollIntoView({ block: "nearest" })), [report]);
  if (!report) return null;
  return (
    <div class="providers-trace" role="status" ref={box}>
      {report === "testing" ? (
        <p class="status tone-busy">
          <span class="light" />
          Testing. A local model may have to load first.
        </p>
      ) : (
        <Notice tone={report.tone}>
          {report.text}
          {report.steps.length > 0 && <Steps {...report} />}
        </Notice>
      )}
    </div>
  );
}
