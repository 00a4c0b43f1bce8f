import { Fragment } from "preact";
import { useMemo } from "preact/hooks";
import { count, plural } from "../../core/format";
import { go, href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Exact } from "../../ui/Exact";
import { Notice } from "../../ui/parts";
import { Chart } from "./Chart";
import { pictureOfBlast } from "./layout";
import { linkTo, type Blast, type Item, type View } from "./map";
import { Coverage, Row } from "./parts";
import { Search } from "./Search";

const DEPTHS = [1, 2, 3, 5, 10, 20];

function centreOf(view: View, { targets: [first] }: Blast): Item {
  const whole = { id: view.path, name: view.path, kind: "file", path: view.path, used_by: 0 };
  return view.symbol && first ? first : { ...whole, language: first?.language ?? null };
}

function Options({ view }: { view: View }) {
  const change = (to: Partial<View>) => go(linkTo({ ...view, ...to }), { replace: true });
  return (
    <div class="row">
      <select
        class="input"
        aria-label="Depth"
        value={view.depth}
        onChange={(event) => change({ depth: Number(event.currentTarget.value) })}
      >
        {[...new Set([...DEPTHS, view.depth ?? 1])].map((depth) => (
          <option key={depth} value={depth}>
            {plural(depth, "step")}
          </option>
        ))}
      </select>
      <label class="check">
        <input
          type="checkbox"
          checked={!view.certain}
          onChange={() => change({ certain: view.certain ? undefined : "true" })}
        />
        Follow matches by name
      </label>
    </div>
  );
}

function Summary({ answer }: { answer: Blast }) {
  const { total, direct, files, by_name, goes_deeper, dependents, unmatched } = answer;
  return (
    <>
      <p role="status">
        {total
          ? `${plural(total, "dependent")} in ${plural(files, "file")}: ${count(direct)} direct, ${count(by_name)} by name only.`
          : "Nothing on the map depends on it."}
        {goes_deeper && " More lies beyond this depth."}
        {total > dependents.length && ` The nearest ${dependents.length} are shown.`}
      </p>
      {unmatched > 0 && (
        <Notice tone="warn">
          {plural(unmatched, "other reference")} may mean it. Too many symbols share its name to
          tell.
        </Notice>
      )}
    </>
  );
}

export function BlastView({ view, answer }: { view: View; answer: Blast }) {
  const centre = centreOf(view, answer);
  const picture = useMemo(() => pictureOfBlast(answer, centre), [answer]);
  const steps = [...new Set(answer.dependents.map((one) => one.depth))];
  const list = (title: string, rows: preact.ComponentChildren) => (
    <Fragment key={title}>
      <h3>{title}</h3>
      <ul class="map-list" aria-label={title}>
        {rows}
      </ul>
    </Fragment>
  );

  return (
    <>
      <div class="map-panes">
        <Chart view={view} picture={picture} label={`Blast radius of ${centre.name}`} />
        <Search view={view}>
          <div class="row">
            <h2 class="mono grow">
              <Exact text={centre.name} />
            </h2>
            <Button href={href("workspaces", view.cluster, ...centre.path.split("/"))}>Open</Button>
          </div>
          {centre.line && (
            <p class="muted">
              {centre.kind} · <Exact text={`${centre.path}:${centre.line}`} />
            </p>
          )}
          <Options view={view} />
          <Summary answer={answer} />
          {view.symbol &&
            answer.total_targets > 1 &&
            list(
              "Definitions with this name",
              answer.targets.map((item) => <Row key={item.id} view={view} item={item} />),
            )}
          {steps.map((step) =>
            list(
              step === 1 ? "Direct" : `${step} steps away`,
              answer.dependents
                .filter((one) => one.depth === step)
                .map((one) => (
                  <Row
                    key={one.id}
                    view={view}
                    item={one}
                    line={one.at_line}
                    byName={one.by_name}
                  />
                )),
            ),
          )}
          {answer.uses.length > 0 &&
            list(
              "It uses",
              answer.uses.map((one) => (
                <Row key={one.id} view={view} item={one} byName={one.match === "name"} />
              )),
            )}
        </Search>
      </div>
      <Coverage map={answer.map} />
    </>
  );
}
