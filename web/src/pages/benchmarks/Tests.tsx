import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { api, path } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { usePolling } from "../../core/polling";
import { useResource, type Resource } from "../../core/resource";
import { Button } from "../../ui/Button";
import { Await, Card, Stat, Time } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { Verdict } from "./bits";
import { time, type Result, type Test } from "./results";

const POLL_MS = 400;

function Progress({ test: { name, done, samples } }: { test: Test }) {
  return (
    <div class="stack bench-progress">
      <div
        class="meter tone-busy"
        role="progressbar"
        aria-label={`Progress of ${name}`}
        aria-valuenow={done ?? 0}
        aria-valuemax={samples}
      >
        <span style={{ width: `${((done ?? 0) / samples) * 100}%` }} />
      </div>
      <small class="muted">{done ? `Sample ${done} of ${samples}` : "Starting"}</small>
    </div>
  );
}

function Latest({ result }: { result?: Result }) {
  if (!result) return <p class="muted">Not run yet.</p>;
  return (
    <>
      <div class="bench-stats">
        <Stat label="Mean" value={time(result.mean_ms)} />
        <Stat label="p95" value={time(result.p95_ms)} />
        <Stat label="p99" value={time(result.p99_ms)} />
      </div>
      <div class="row">
        <Verdict of={result} />
        <small class="muted">
          <Time at={result.created_at} />
        </small>
      </div>
    </>
  );
}

interface Props {
  results: Resource<Result[]>;
  onResult: (result: Result) => Promise<void>;
}

export function Tests({ results, onResult }: Props) {
  const tests = useResource(() => api.get<Test[]>("/benchmarks/tests"), [], { on: [CHANGED] });
  const mine = useSignal<string | null>(null);
  const running = mine.value ?? tests.data.value?.find((test) => test.done !== null)?.test_id;

  // No event tells of progress, or of the end of a run that was started elsewhere.
  usePolling(tests, running, POLL_MS);
  useEffect(() => (running ? results.invalidate : undefined), [running]);

  async function run({ test_id, name }: Test) {
    mine.value = test_id;
    try {
      const result = await api.post<Result>(path`/benchmarks/run/${test_id}`);
      const passed = result.status === "PASS";
      await onResult(result);
      toast(
        `${name} ${passed ? "met" : "missed"} its target: p95 is ${time(result.p95_ms)}.`,
        passed ? "good" : "warn",
      );
    } finally {
      await tests.refresh();
      mine.value = null;
    }
  }

  const latest = ({ test_id }: Test) =>
    results.data.value?.find((one) => one.test_id === test_id && one.source === "engine");

  return (
    <Await from={tests}>
      {(all) => (
        <div class="bench-tests">
          {all.map((test) => (
            <Card
              key={test.test_id}
              title={test.name}
              actions={
                <Button
                  needs="admin"
                  icon="play"
                  label={`Run ${test.name}`}
                  disabled={!!running && mine.value !== test.test_id}
                  onClick={() => run(test)}
                >
                  Run
                </Button>
              }
            >
              <p class="muted">{test.measures}</p>
              <small class="muted">
                <code>{test.test_id}</code> · Target: p95 ≤ {time(test.target_ms)}
              </small>
              {running === test.test_id ? (
                <Progress test={test} />
              ) : (
                results.data.value && <Latest result={latest(test)} />
              )}
            </Card>
          ))}
        </div>
      )}
    </Await>
  );
}
