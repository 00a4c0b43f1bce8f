/** How a mission's work fared against its expectations. */
import { plural } from "../../core/format";
import type { Run } from "../../core/types";
import { Icon } from "../../ui/Icon";
import { Badge, Card } from "../../ui/parts";
import { Verbatim } from "../missions/bits";
import type { Journal } from "../missions/journal";
import { runName } from "../missions/tree";
import type { CheckResult, Verdict } from "./expect";
import "./expect.css";

const MOST_SHOWN = 10;

const OUTCOMES = {
  passed: ["good", "Passed"],
  handed_back: ["warn", "Handed back"],
  warned: ["warn", "Taken as it is"],
  failed: ["bad", "Failed"],
} as const;

const DEMANDS = { file: "Writes", contains: "Says", schema: "Fits the schema", command: "Passes" };

function Line({ type, subject, passed, detail }: Verdict) {
  return (
    <li>
      <span class={`verdict-mark tone-${passed ? "good" : "bad"}`}>
        <Icon name={passed ? "check" : "close"} />
        <span class="unseen">{passed ? "Met:" : "Not met:"}</span>
      </span>
      <div>
        {DEMANDS[type]} {subject && <code>{subject}</code>}
        {detail &&
          (detail.includes("\n") ? <Verbatim text={detail} /> : <p class="muted">{detail}</p>)}
      </div>
    </li>
  );
}

function Verdicts({ result }: { result: CheckResult }) {
  if (result.checks.length === 0) return <p class="muted">{result.error}</p>;
  return (
    <ul class="verdicts">
      {result.checks.map((verdict, at) => (
        <Line key={at} {...verdict} />
      ))}
    </ul>
  );
}

function Outcome({ result }: { result: CheckResult }) {
  const [tone, label] = OUTCOMES[result.outcome];
  return <Badge tone={tone}>{label}</Badge>;
}

/** Among a run's steps. */
export function CheckStep({ result }: { result: CheckResult }) {
  return (
    <>
      <div class="row">
        <h3>Check {result.try}</h3>
        <Outcome result={result} />
      </div>
      <Verdicts result={result} />
    </>
  );
}

interface Props {
  runs: Run[];
  journal: Journal;
  linkTo: (run: number) => string;
}

/** Each run's latest. Of many, those that did not pass come first. */
export function Checks({ runs, journal, linkTo }: Props) {
  void journal.checked.value;
  const all = runs.flatMap((run) => {
    const result = journal.checks.get(run.id);
    return result ? [{ run, result, passed: result.outcome === "passed" }] : [];
  });
  const shown =
    all.length > MOST_SHOWN
      ? [...all].sort((a, b) => Number(a.passed) - Number(b.passed)).slice(0, MOST_SHOWN)
      : all;
  const tally = `${all.filter(({ passed }) => passed).length} of ${all.length} passed`;

  return (
    <Card title="Checks" actions={all.length > 1 && <small class="muted">{tally}</small>}>
      {shown.map(({ run, result }) => (
        <div key={run.id} class="stack check-run">
          <div class="row">
            <Outcome result={result} />
            <a class="clip" href={linkTo(run.id)}>
              {runName(run)}
            </a>
            {result.try > 1 && (
              <small class="muted">after {plural(result.try - 1, "hand-back")}</small>
            )}
          </div>
          <Verdicts result={result} />
        </div>
      ))}
      {all.length > shown.length && (
        <p class="muted">And {all.length - shown.length} more, each shown with its run.</p>
      )}
    </Card>
  );
}
