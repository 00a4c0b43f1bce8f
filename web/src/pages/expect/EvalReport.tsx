/** One eval: its totals beside the previous one's, and each attempt. */
import { api, path } from "../../core/api";
import { count, duration, money, words } from "../../core/format";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Await, Badge, Card, Notice, Stat, StatusLight, Time, toneOf } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { Fold, Verbatim } from "../missions/bits";
import { EVAL_NEWS, percent, subjectOf, type Attempt, type Report, type Summary } from "./evals";

export const timeOf = ({ seconds }: { seconds: number | null }): string =>
  seconds === null ? "–" : duration(seconds * 1000);

const FIGURES: [string, (of: Summary) => string][] = [
  ["Pass rate", (of) => `${percent(of.pass_rate)} (${of.passed} of ${of.total})`],
  ["With no hand-back", (of) => `${of.passed_at_once} of ${of.total}`],
  ["Cost", (of) => money(of.cost_usd)],
  ["Tokens", (of) => count(of.tokens)],
  ["Time in all", timeOf],
];

function Result({ status, pass_rate_before: before }: Attempt) {
  if (status === "failed" && before === 1) return <Badge tone="bad">Newly failed</Badge>;
  if (status === "passed")
    return <Badge tone="good">{before === 0 ? "Now passes" : "Passed"}</Badge>;
  if (status === "pending") return <Badge>Not started</Badge>;
  return <Badge tone={toneOf(status)}>{status === "waiting" ? "Needs you" : words(status)}</Badge>;
}

function Attempts({ report }: { report: Report }) {
  const labelOf = ({ name, round }: Attempt) =>
    report.settings.repeat > 1 ? `${name} #${round}` : name;
  return (
    <Table
      label="Attempts"
      rows={report.attempts}
      keyOf={({ case_id, round }) => `${case_id} ${round}`}
      empty={null}
      columns={[
        {
          title: "Case",
          kind: "main",
          cell: (one) => (
            <>
              {one.mission_id ? (
                <a href={href("missions", one.mission_id)}>{labelOf(one)}</a>
              ) : (
                labelOf(one)
              )}
              {one.status === "failed" && (
                <div class="muted attempt-error">{one.error?.split("\n", 2).join(" ")}</div>
              )}
            </>
          ),
        },
        { title: "Result", cell: (one) => <Result {...one} /> },
        { title: "Hand-backs", kind: "number", minor: true, cell: (one) => one.hand_backs ?? "–" },
        { title: "Cost", kind: "number", minor: true, cell: (one) => money(one.cost_usd) },
        { title: "Time", kind: "number", minor: true, cell: timeOf },
      ]}
    />
  );
}

function Loaded({ report }: { report: Report }) {
  const { previous, settings } = report;
  const stoodIn = settings.model_id && report.models?.some((name) => name !== settings.model_id);
  return (
    <Card
      flush
      title={
        <>
          {subjectOf(report)} · <Time at={report.created_at} />
        </>
      }
      actions={
        <>
          <StatusLight status={report.status} />
          {report.status === "running" && (
            <Button
              needs="operator everywhere"
              icon="stop"
              onClick={() => api.post(path`/evals/${report.id}/cancel`)}
            >
              Cancel eval
            </Button>
          )}
        </>
      }
    >
      <div class="stack eval-head">
        <div class="grid eval-figures" role="group" aria-label="Totals">
          {FIGURES.map(([label, of]) => (
            <Stat
              key={label}
              label={label}
              value={of(report)}
              note={previous && `Before: ${of(previous)}`}
            />
          ))}
        </div>
        {previous && <small class="muted">The eval before was of {subjectOf(previous)}.</small>}
        {stoodIn && (
          <Notice tone="warn">
            Not every call went to {settings.model_id}. A fallback model or another agent made some.
          </Notice>
        )}
        {settings.system_prompt && (
          <Fold summary="The prompt">{() => <Verbatim text={settings.system_prompt!} />}</Fold>
        )}
      </div>
      <Attempts report={report} />
    </Card>
  );
}

export function EvalReport({ id }: { id: string }) {
  const report = useResource(() => api.get<Report>(path`/evals/${id}`), [id], EVAL_NEWS);
  return <Await from={report}>{(found) => <Loaded report={found} />}</Await>;
}
