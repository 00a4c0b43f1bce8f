/** The engine's health and its queue. */
import { health, heartbeat, totalSpent } from "../../core/engine";
import { count, duration, money } from "../../core/format";
import { link } from "../../core/live";
import { useRules } from "../../core/rules";
import { Await, Stat } from "../../ui/parts";
import type { Props } from "./Workers";

const UNKNOWN = "–";

export function Vitals({ workers }: Props) {
  const online = link.value === "online";
  const staffing = online ? workers.data.value : undefined;
  const machine = online ? heartbeat.value : null;
  const [rules] = useRules();
  const room = rules.data.value?.max_agents;
  const runs =
    staffing && staffing.live_runs.running + staffing.live_runs.waiting + staffing.live_runs.queued;
  const spent = totalSpent.value;

  return (
    <Await from={health}>
      {({ ready, degraded, version }) => (
        <div class="card engine-vitals">
          <Stat
            label="Health"
            value={
              link.value === "offline"
                ? "Offline"
                : degraded
                  ? "Degraded"
                  : ready
                    ? "Ready"
                    : "Starting"
            }
            note={machine ? `Up ${duration(machine.uptime * 1000)}` : `Version ${version}`}
          />
          <Stat
            label="Queue depth"
            value={staffing ? count(staffing.queue_depth) : UNKNOWN}
            note="Runs not yet started"
          />
          <Stat
            label="Running"
            value={staffing ? count(staffing.live_runs.running) : UNKNOWN}
            note={staffing && `${count(staffing.live_runs.waiting)} more waiting`}
          />
          <Stat
            label="Swarm density"
            value={room && runs !== undefined ? `${Math.round((100 * runs) / room)}%` : UNKNOWN}
            note={room && runs !== undefined ? `${count(runs)} of ${count(room)}` : undefined}
          />
          <Stat
            label="Tokens a minute"
            value={machine ? count(machine.tpm) : UNKNOWN}
            note={spent === undefined ? undefined : `${money(spent)} spent in all`}
          />
          <Stat
            label="Last commit"
            value={machine ? duration(machine.latency) : UNKNOWN}
            note="To the database"
          />
          <Stat
            label="Machine load"
            value={machine ? `${Math.round(machine.cpu)}%` : UNKNOWN}
            note="Of all its cores"
          />
          <Stat
            label="Memory"
            value={machine ? `${machine.memory.toFixed(1)} GiB` : UNKNOWN}
            note={machine && `Of ${machine.maxMemory.toFixed(1)}, with caches`}
          />
        </div>
      )}
    </Await>
  );
}
