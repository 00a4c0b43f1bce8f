/** #/missions/ID/replay?at=POSITION&run=RUN: one turn at a time, from the journal. */
import { useSignal } from "@preact/signals";
import { useContext, useEffect, useRef } from "preact/hooks";
import { api, path } from "../../core/api";
import { Shown, useResource } from "../../core/resource";
import { go, href, type Place } from "../../core/tabs";
import { hasEnded, type Mission, type Page } from "../../core/types";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/Form";
import { Await, Card, Empty, Loading, PageHead } from "../../ui/parts";
import { missionTitle } from "../missions/MissionTable";
import { runName } from "../missions/tree";
import { ForkDialog, type Point } from "./ForkDialog";
import { pageOf, replayAddress, useTurns, type Turn } from "./turns";
import { TurnView } from "./TurnView";
import "./replay.css";

const PLAY_MS = 1500;

interface StepperProps {
  at: number;
  total: number;
  onStep: (to: number) => void;
}

function Stepper({ at, total, onStep }: StepperProps) {
  const playing = useSignal(false);
  const shown = useContext(Shown);

  useEffect(() => {
    if (!playing.value || !shown) return;
    const timer = setTimeout(() => {
      onStep(at + 1);
      playing.value = at + 1 < total;
    }, PLAY_MS);
    return () => clearTimeout(timer);
  }, [playing.value, shown, at, total]);

  function play() {
    if (!playing.value && at >= total) onStep(1);
    playing.value = !playing.value;
  }

  return (
    <div class="row">
      <Button disabled={at <= 1} onClick={() => onStep(at - 1)}>
        Previous
      </Button>
      <Button disabled={at >= total} onClick={() => onStep(at + 1)}>
        Next
      </Button>
      <Button icon={playing.value ? "pause" : "play"} disabled={total < 2} onClick={play}>
        {playing.value ? "Pause" : "Play"}
      </Button>
      <input
        class="replay-slider"
        type="range"
        aria-label="Position"
        min={1}
        max={total}
        value={at}
        ref={useRef((slider: HTMLInputElement | null) => slider?.focus()).current}
        onInput={(event) => onStep(+event.currentTarget.value)}
      />
      <span class="muted" role="status">
        {at} of {total}
      </span>
    </div>
  );
}

function Turns({ mission, place }: { mission: Mission; place: Place }) {
  const run = place.query.get("run");
  const forking = useSignal<Point | null>(null);
  const known = useRef<Page<Turn>>();
  const wanted = Math.max(Math.floor(Number(place.query.get("at"))) || 1, 1);
  const at = Math.min(wanted, known.current?.total || Infinity);
  const turns = useTurns(mission.id, pageOf(at), run);
  const total = (known.current = turns.data.value ?? known.current)?.total;
  const step = (to: number) =>
    go(replayAddress(mission.id, Math.min(Math.max(to, 1), total ?? 1), run), { replace: true });

  useEffect(() => void (total && wanted > total && step(total)), [total, wanted]);

  // The slider has these keys of its own.
  function onKey(event: KeyboardEvent) {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 1, End: total }[event.key];
    const inButton = event.target instanceof HTMLButtonElement;
    if (!to || !inButton || forking.value || event.altKey || event.metaKey) return;
    event.preventDefault();
    step(to);
  }

  if (total === 0) return <Empty icon="history" title="No model was asked" />;
  return (
    <div onKeyDown={onKey}>
      <Card>
        {total && <Stepper at={at} total={total} onStep={step} />}
        <Await from={turns}>
          {({ data }) => {
            const turn = data.find(({ position }) => position === at);
            return turn ? (
              <TurnView key={at} turn={turn}>
                <Button kind="quiet" href={href("missions", mission.id, turn.run_id)}>
                  Open its run
                </Button>
                {hasEnded(mission.status) && (
                  <Button needs="operator" icon="fork" onClick={() => (forking.value = turn)}>
                    Fork here
                  </Button>
                )}
              </TurnView>
            ) : (
              <Loading />
            );
          }}
        </Await>
      </Card>
      {forking.value && (
        <ForkDialog mission={mission} at={forking.value} onClose={() => (forking.value = null)} />
      )}
    </div>
  );
}

export function Replay({ id, place }: { id: string; place: Place }) {
  const mission = useResource(() => api.get<Mission>(path`/missions/${id}`), [id]);
  const run = place.query.get("run");

  return (
    <Await from={mission}>
      {(loaded) => {
        const runs = loaded.runs?.filter(({ conducts }) => !conducts) ?? [];
        return (
          <>
            <PageHead
              title="Replay"
              about={
                <>
                  <a href={href("missions", id)}>{missionTitle(loaded)}</a> · Read from the journal:
                  nothing is called, and nothing is paid.
                </>
              }
            >
              {runs.length > 1 && (
                <Field
                  key={run}
                  name="run"
                  label="Run"
                  value={run}
                  options={[
                    ["", "All"],
                    ...runs.map((one) => [`${one.id}`, runName(one)] as const),
                  ]}
                  onInput={(chosen) => go(replayAddress(id, 1, chosen), { replace: true })}
                />
              )}
            </PageHead>
            <Turns key={run} mission={loaded} place={place} />
          </>
        );
      }}
    </Await>
  );
}
