import { useSignal, type Signal } from "@preact/signals";
import { useId } from "preact/hooks";
import { api, query } from "../../core/api";
import { useResource } from "../../core/resource";
import { Field } from "../../ui/Form";
import { spoken, zoneName, type Outlook } from "./jobs";
import { cronOf, INTERVALS, lackOf, REPEATS, type Timing } from "./timing";

const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const DAYS = [
  ...Array.from({ length: 28 }, (_, at) => [`${at + 1}`, `${at + 1}`] as const),
  ["L", "The last day"] as const,
];

export function NextRuns({ times }: { times: string[] }) {
  return (
    <ol class="job-next" aria-label="Next runs">
      {times.map((time) => (
        <li key={time}>
          <time dateTime={time}>{spoken(time)}</time>
        </li>
      ))}
    </ol>
  );
}

function Preview({ cron_expr, timezone }: { cron_expr: string; timezone: string }) {
  const { data, error } = useResource(
    () => api.get<Outlook>(`/continuity/preview${query({ cron_expr, timezone })}`),
    [cron_expr, timezone],
  );
  if (!data.value) return <>{error.value?.message}</>;
  return (
    <>
      <strong>{data.value.schedule}</strong>
      <NextRuns times={data.value.next_runs} />
    </>
  );
}

/** The form's part that says when a job runs. */
export function When({ timing, zone }: { timing: Signal<Timing>; zone: string }) {
  const id = useId();
  const timezone = useSignal(zone);
  const { repeat, time, weekdays, day, interval, custom } = timing.value;
  const change = (part: Partial<Timing>) => (timing.value = { ...timing.value, ...part });
  const zones = new Set([zone, "UTC", ...Intl.supportedValuesOf("timeZone")]);

  function choose(chosen: string) {
    change({ repeat: chosen, custom: lackOf(timing.value) ? custom : cronOf(timing.value) });
  }

  function tick(one: number) {
    const others = weekdays.filter((other) => other !== one);
    change({ weekdays: weekdays.includes(one) ? others : [...others, one] });
  }

  return (
    <fieldset>
      <legend>When</legend>
      <div class="grid job-pair">
        <Field name="repeat" label="Repeat" value={repeat} options={REPEATS} onInput={choose} />
        {repeat === "custom" ? (
          <Field
            key="custom"
            name="cron_expr"
            label="Cron expression"
            value={custom}
            hint="Minute, hour, day, month, weekday."
            onInput={(text) => change({ custom: text })}
          />
        ) : repeat === "often" ? (
          <Field
            key="often"
            name="interval"
            label="Every"
            value={interval}
            options={INTERVALS}
            onInput={(text) => change({ interval: text })}
          />
        ) : (
          <div class="field">
            <label for={id}>At</label>
            <input
              id={id}
              type="time"
              defaultValue={time}
              onInput={(event) => change({ time: event.currentTarget.value })}
            />
          </div>
        )}
      </div>
      {repeat === "weekly" && (
        <div class="row job-weekdays" role="group" aria-label="Weekdays">
          {[1, 2, 3, 4, 5, 6, 0].map((one) => (
            <label key={one} class="check">
              <input type="checkbox" checked={weekdays.includes(one)} onChange={() => tick(one)} />
              {WEEKDAYS[one]}
            </label>
          ))}
        </div>
      )}
      {repeat === "monthly" && (
        <Field
          name="day"
          label="Day of the month"
          value={day}
          options={DAYS}
          onInput={(text) => change({ day: text })}
        />
      )}
      <Field
        name="timezone"
        label="Time zone"
        value={zone}
        options={[...zones].map((name) => [name, zoneName(name)])}
        onInput={(name) => (timezone.value = name)}
      />
      <div class="job-preview" role="status">
        {lackOf(timing.value) ?? (
          <Preview cron_expr={cronOf(timing.value)} timezone={timezone.value} />
        )}
      </div>
    </fieldset>
  );
}
