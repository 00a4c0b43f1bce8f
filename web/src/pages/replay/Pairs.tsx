/** Two missions' runs in pairs, and each pair's turns from where they part. */
import { useSignal } from "@preact/signals";
import { plural } from "../../core/format";
import { useResource } from "../../core/resource";
import { Button } from "../../ui/Button";
import { Await, Badge } from "../../ui/parts";
import { Fold } from "../missions/bits";
import { fetchTurns, pageOf, type Turn } from "./turns";
import { TurnView } from "./TurnView";

type Half = { id: number; status: string; turns: number } | null;

export interface Pair {
  name: string;
  left: Half;
  right: Half;
  same_turns: number;
}

type Missions = [string, string];

const PAIRS_AT_ONCE = 50;

const isSame = ({ left, right, same_turns }: Pair): boolean =>
  left?.turns === same_turns && right?.turns === same_turns && left.status === right.status;

function verdict(pair: Pair): string {
  if (!pair.left || !pair.right) return `Only on the ${pair.left ? "left" : "right"}`;
  return isSame(pair) ? "Same" : `Differs from turn ${pair.same_turns + 1}`;
}

function PairTurns({ missions, pair }: { missions: Missions; pair: Pair }) {
  const skipped = useSignal(isSame(pair) ? 0 : pair.same_turns);
  const pages = useSignal(1);
  const halves = [pair.left, pair.right];
  const first = pageOf(skipped.value + 1);

  async function load(half: Half, side: number): Promise<{ turns: Turn[]; more: boolean }> {
    const wanted = Array.from({ length: half ? pages.value : 0 }, (_, index) => first + index);
    const got = await Promise.all(wanted.map((n) => fetchTurns(missions[side]!, n, half!.id)));
    return {
      turns: got.flatMap(({ data }) => data).filter(({ position }) => position > skipped.value),
      more: got.length > 0 && got.at(-1)!.total_pages > wanted.at(-1)!,
    };
  }
  const sides = useResource(
    () => Promise.all(halves.map(load)),
    [skipped.value, pages.value, JSON.stringify(halves)],
  );

  return (
    <>
      {skipped.value > 0 && (
        <div class="row">
          <span class="muted">They begin with {plural(skipped.value, "turn")} alike.</span>
          <Button kind="quiet" onClick={() => (skipped.value = 0)}>
            Show from the start
          </Button>
        </div>
      )}
      <Await from={sides}>
        {(both) => (
          <>
            {Array.from({ length: Math.max(...both.map(({ turns }) => turns.length)) }, (_, at) => (
              <div key={at} class="compare-pair run-step">
                {both.map(({ turns }) => (turns[at] ? <TurnView turn={turns[at]} /> : <div />))}
              </div>
            ))}
            {both.some(({ more }) => more) && (
              <Button onClick={() => pages.value++}>Show more turns</Button>
            )}
          </>
        )}
      </Await>
    </>
  );
}

export function Pairs({ missions, pairs }: { missions: Missions; pairs: Pair[] }) {
  const shown = useSignal(PAIRS_AT_ONCE);
  const asking = pairs.filter(({ left, right }) => left?.turns || right?.turns);
  const ordered = [...asking.filter((pair) => !isSame(pair)), ...asking.filter(isSame)];

  if (pairs.length === 1) return <PairTurns missions={missions} pair={pairs[0]!} />;
  return (
    <>
      {ordered.length === 0 && <p class="muted">No model replied in either.</p>}
      {ordered.slice(0, shown.value).map((pair) => (
        <Fold
          key={pair.left?.id ?? pair.right?.id}
          summary={
            <>
              {pair.name} <Badge tone={isSame(pair) ? "plain" : "warn"}>{verdict(pair)}</Badge>
            </>
          }
        >
          {() => <PairTurns missions={missions} pair={pair} />}
        </Fold>
      ))}
      {ordered.length > shown.value && (
        <Button onClick={() => (shown.value *= 4)}>Show more runs</Button>
      )}
    </>
  );
}
