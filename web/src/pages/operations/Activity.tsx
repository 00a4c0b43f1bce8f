/** The headline figures and the four charts. */
import { fetchRaw } from "../../core/api";
import { health, totalSpent } from "../../core/engine";
import { count, money, plural } from "../../core/format";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import { Await, Sections, Stat } from "../../ui/parts";
import { Chart, type Series } from "./Chart";

interface Metrics {
  step_secs: number;
  times: number[];
  cost_usd: number[];
  tokens_per_minute: number[];
  recruits_per_minute: number[];
  live_runs: number[];
  max_agents: number;
  /** The engine's time, in seconds. */
  now: number;
}

async function loadMetrics(minutes: number): Promise<Metrics> {
  const response = await fetchRaw(`/engine/metrics?minutes=${minutes}`);
  const now = Date.parse(response.headers.get("Date") ?? "") || Date.now();
  return { ...((await response.json()) as Metrics), now: now / 1000 };
}

const RANGES = [
  { key: "hour", label: "1 hour", period: "Last hour", minutes: 60 },
  { key: "day", label: "24 hours", period: "Last 24 hours", minutes: 1440 },
  { key: "week", label: "7 days", period: "Last 7 days", minutes: 10080 },
] as const;

type Range = (typeof RANGES)[number];

const addressOf = (range: Range) =>
  href("operations") + (range === RANGES[0] ? "" : `?range=${range.key}`);
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const rate = (n: number) => (n < 10 ? String(Number(n.toPrecision(2))) : count(n));

/** A rate a minute, added up over the whole range. The last step is only as long as it has got. */
function totalOf(rates: number[], { times, step_secs, now }: Metrics): number {
  const minutesOf = (start: number) =>
    Math.min(step_secs / 60, Math.floor(Math.max(now - start, 0) / 60) + 1);
  return Math.round(sum(rates.map((rate, at) => rate * minutesOf(times[at]!))));
}

function seriesOf(metrics: Metrics): Series[] {
  const { cost_usd, tokens_per_minute, recruits_per_minute, live_runs, max_agents } = metrics;
  const peak = (values: number[]) => Math.max(0, ...values);

  return [
    {
      title: "Spend",
      colour: "accent",
      values: cost_usd,
      format: money,
      emptyTop: 1,
      summary: `${money(sum(cost_usd))} in all`,
    },
    {
      title: "Tokens a minute",
      colour: "busy",
      values: tokens_per_minute,
      format: rate,
      emptyTop: 1000,
      summary: `Peak ${rate(peak(tokens_per_minute))}`,
    },
    {
      title: "Recruitment rate",
      unit: "a minute",
      colour: "busy",
      values: recruits_per_minute,
      format: rate,
      emptyTop: 2,
      summary: `${plural(totalOf(recruits_per_minute, metrics), "recruit")} in all`,
    },
    {
      title: "Swarm density",
      unit: "of the agent limit",
      colour: "accent",
      values: live_runs.map((runs) => (100 * runs) / max_agents),
      format: (share) => `${rate(share)}%`,
      emptyTop: 100,
      summary: `Peak ${plural(peak(live_runs), "run")}, limit ${count(max_agents)}`,
    },
  ];
}

function Figures({ metrics, range }: { metrics: Metrics; range: Range }) {
  const now = health.data.value;
  const spent = totalSpent.value ?? 0;
  return (
    <div class="ops-figures">
      <Stat
        label="Agents at work"
        value={now ? count(now.active_agents) : "–"}
        note={now && `${count(now.agents)} on the team`}
      />
      <Stat
        label="Runs queued"
        value={now ? count(now.queue_depth) : "–"}
        note={now && plural(now.workers, "worker")}
      />
      <Stat
        label="Tokens"
        value={count(totalOf(metrics.tokens_per_minute, metrics))}
        note={range.period}
      />
      <Stat
        label="Spent"
        value={money(sum(metrics.cost_usd))}
        note={`${range.period}; ${money(spent)} in all`}
      />
    </div>
  );
}

export function Activity({ range: key }: { range: string | null }) {
  const range = RANGES.find((one) => one.key === key) ?? RANGES[0];
  const metrics = useResource(() => loadMetrics(range.minutes), [range], {
    on: ["mission:finished"],
    every: range === RANGES[0] ? 5000 : 30_000,
  });

  return (
    <section class="card ops-activity">
      <div class="card-head">
        <h2>Activity</h2>
        <Sections
          current={addressOf(range)}
          links={RANGES.map((one) => [addressOf(one), one.label])}
        />
      </div>
      <Await from={metrics}>
        {(data) => (
          <>
            <Figures metrics={data} range={range} />
            <div class="ops-charts">
              {seriesOf(data).map((series) => (
                <Chart key={series.title} times={data.times} series={series} />
              ))}
            </div>
          </>
        )}
      </Await>
    </section>
  );
}
