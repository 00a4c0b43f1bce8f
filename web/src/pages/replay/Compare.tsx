/** #/missions/ID/compare/OTHER: two missions side by side. */
import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { api, path } from "../../core/api";
import { bytes, count, money } from "../../core/format";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import { standingOf, type Mission } from "../../core/types";
import { Button } from "../../ui/Button";
import { Markdown } from "../../ui/Markdown";
import { Await, Badge, Card, Notice, PageHead, StatusLight, Time } from "../../ui/parts";
import { Elapsed } from "../missions/bits";
import { missionTitle } from "../missions/MissionTable";
import { compare, Diff } from "../oversight/Diff";
import { Choose } from "./Choose";
import { Pairs, type Pair } from "./Pairs";
import { compareAddress } from "./turns";
import "./replay.css";

interface Side extends Mission {
  turns: number;
  inherited_turns: number;
  models: string[];
  tools: Record<string, number>;
  failed_calls: number;
}

type Written = { sha256: string | null; bytes: number | null; inherited: boolean } | null;

interface Comparison {
  left: Side;
  right: Side;
  runs: Pair[];
  files: { path: string; left: Written; right: Written; same: boolean | null }[];
}

const FIGURES: Record<string, (side: Side) => ComponentChildren> = {
  Status: (side) => <StatusLight status={standingOf(side)} />,
  Started: ({ created_at }) => <Time at={created_at} />,
  Models: ({ models }) => models.join(", ") || "None",
  Turns: ({ turns, inherited_turns }) =>
    count(turns) + (inherited_turns ? `, of which ${count(inherited_turns)} inherited` : ""),
  Cost: ({ cost_usd, fork }) =>
    money(cost_usd) + (fork ? `, and ${money(fork.inherited_cost_usd)} inherited` : ""),
  Tokens: ({ tokens }) => count(tokens),
  Time: ({ created_at, finished_at }) => <Elapsed from={created_at} to={finished_at} />,
  "Tool calls": ({ tools, failed_calls }) =>
    (Object.entries(tools)
      .map(([name, calls]) => `${name} ×${calls}`)
      .join(", ") || "None") + (failed_calls ? `; ${count(failed_calls)} failed` : ""),
};

function written(file: Written): string {
  if (!file) return "Not written";
  const facts = [file.bytes === null ? "Written" : bytes(file.bytes), file.sha256?.slice(0, 12)];
  return [...facts, file.inherited && "inherited"].filter(Boolean).join(" · ");
}

function Figures({ left, right, files }: Comparison) {
  return (
    <div class="table compare-figures" role="group" aria-label="Figures" tabIndex={0}>
      <table>
        <thead>
          <tr>
            <td />
            {[left, right].map((side) => (
              <th scope="col">
                {side.fork && [<Badge>Fork</Badge>, " "]}
                <a href={href("missions", side.id)}>{missionTitle(side)}</a>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Object.entries(FIGURES).map(([name, cell]) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              <td>{cell(left)}</td>
              <td>{cell(right)}</td>
            </tr>
          ))}
          {files.map((file) => (
            <tr key={file.path}>
              <th scope="row">
                <code>{file.path}</code>{" "}
                {file.same !== null && (
                  <Badge tone={file.same ? "plain" : "warn"}>
                    {file.same ? "Same" : "Differs"}
                  </Badge>
                )}
              </th>
              <td>{written(file.left)}</td>
              <td>{written(file.right)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

const endingOf = ({ error, result }: Side): string => error ?? result ?? "";

function Results({ left, right }: Comparison) {
  const byLine = useSignal(false);
  const same = endingOf(left) === endingOf(right);
  const rows = byLine.value && compare(`${endingOf(left)}\n`, `${endingOf(right)}\n`);

  return (
    <Card
      title="Results"
      actions={
        same ? (
          <Badge>Same</Badge>
        ) : (
          <Button
            kind="quiet"
            pressed={byLine.value}
            onClick={() => (byLine.value = !byLine.value)}
          >
            Differences
          </Button>
        )
      }
    >
      {rows === undefined && <Notice>They differ too much to compare by line.</Notice>}
      {rows ? (
        <Diff rows={rows} />
      ) : (
        <div class="compare-pair">
          {[left, right].map(({ error, result }) =>
            error ? (
              <Notice tone="warn">{error}</Notice>
            ) : (
              <Markdown text={result ?? "No result yet."} topLevel={3} />
            ),
          )}
        </div>
      )}
    </Card>
  );
}

function Both({ id, other }: { id: string; other: string }) {
  const comparison = useResource(
    () => api.get<Comparison>(path`/missions/${id}/compare/${other}`),
    [id, other],
    {
      on: ["mission:finished"],
      when: ({ mission_id }) => mission_id === id || mission_id === other,
    },
  );

  return (
    <>
      <PageHead title="Compare">
        <Button href={compareAddress(other, id)}>Swap sides</Button>
        <Button href={compareAddress(id)}>Choose another</Button>
      </PageHead>
      <Await from={comparison}>
        {(both) => (
          <>
            <Card flush>
              <Figures {...both} />
            </Card>
            <Results {...both} />
            <Card title="Turns">
              <Pairs missions={[id, other]} pairs={both.runs} />
            </Card>
          </>
        )}
      </Await>
    </>
  );
}

export function Compare({ id, other }: { id: string; other?: string }) {
  return other ? <Both key={other} id={id} other={other} /> : <Choose id={id} />;
}
