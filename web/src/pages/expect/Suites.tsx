/** Regression cases: #/missions?suites lists the suites, ?suites=ID shows one, and &eval=ID picks
 * which of its evals. */
import { useSignal } from "@preact/signals";
import { api, path } from "../../core/api";
import { money, plural } from "../../core/format";
import { useResource } from "../../core/resource";
import { go, href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Await, Card, Empty, StatusLight, Time } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { EditCase } from "./CaseDialogs";
import { EvalReport, timeOf } from "./EvalReport";
import { gistOf } from "./expect";
import { RunEval } from "./RunEval";
import {
  addressOf,
  EVAL_NEWS,
  percent,
  subjectOf,
  suitePath,
  useSuites,
  type Case,
  type Suite,
  type Summary,
} from "./evals";
import "./expect.css";

const ALL = `${href("missions")}?suites`;

function Score({ of }: { of: Summary }) {
  if (of.status !== "completed") return <StatusLight status={of.status} />;
  return <>{`${percent(of.pass_rate)} (${of.passed} of ${of.total})`}</>;
}

function Cases({ suite }: { suite: Suite }) {
  const editing = useSignal<Case | null>(null);

  async function remove({ id, name }: Case) {
    const text = "Its input files go too. Past evals keep their results.";
    if (!(await confirm({ title: `Delete ${name}?`, text, action: "Delete case" }))) return;
    await api.delete(suitePath(suite.id) + path`/cases/${id}`);
    if (suite.cases.length === 1 && suite.evals.length === 0) go(ALL);
  }

  return (
    <>
      <Table
        label="Cases"
        rows={suite.cases}
        keyOf={({ id }) => id}
        empty={<Empty title="It has no cases left" />}
        columns={[
          {
            title: "Case",
            kind: "main",
            cell: ({ name, mission_id, expect }) => (
              <>
                {mission_id ? <a href={href("missions", mission_id)}>{name}</a> : name}{" "}
                <span class="muted">{gistOf(expect)}</span>
              </>
            ),
          },
          {
            title: "Actions",
            kind: "actions",
            cell: (one) => (
              <>
                <Button
                  kind="quiet"
                  icon="folder"
                  label={`Inputs of ${one.name}`}
                  href={href("workspaces", one.cluster_id)}
                />
                <Button
                  needs="operator everywhere"
                  kind="quiet"
                  icon="edit"
                  label={`Edit ${one.name}`}
                  onClick={() => (editing.value = one)}
                />
                <Button
                  needs="operator everywhere"
                  kind="quiet"
                  icon="trash"
                  label={`Delete ${one.name}`}
                  onClick={() => remove(one)}
                />
              </>
            ),
          },
        ]}
      />
      {editing.value && <EditCase one={editing.value} onClose={() => (editing.value = null)} />}
    </>
  );
}

function History({ suite, chosen }: { suite: Suite; chosen?: string }) {
  return (
    <Card flush title="Evals">
      <Table
        label="Evals"
        rows={suite.evals}
        keyOf={({ id }) => id}
        empty={<Empty title="It has not been run yet" />}
        columns={[
          {
            title: "Of",
            kind: "main",
            cell: (one) => (
              <a href={addressOf(suite.id, one.id)} aria-current={one.id === chosen}>
                {subjectOf(one)}
              </a>
            ),
          },
          { title: "Passed", kind: "number", cell: (one) => <Score of={one} /> },
          { title: "Cost", kind: "number", cell: (one) => money(one.cost_usd) },
          { title: "Time", kind: "number", minor: true, cell: timeOf },
          { title: "Started", minor: true, cell: (one) => <Time at={one.created_at} /> },
        ]}
      />
    </Card>
  );
}

function Loaded({ suite, evalId }: { suite: Suite; evalId: string | null }) {
  const running = useSignal(false);
  const chosen = evalId ?? suite.evals[0]?.id;

  async function remove() {
    const text = "Its cases, its evals and their files go. Their missions stay.";
    if (!(await confirm({ title: `Delete ${suite.id}?`, text, action: "Delete suite" }))) return;
    await api.delete(suitePath(suite.id));
    go(ALL);
  }

  return (
    <>
      <Card
        flush
        title={suite.id}
        actions={
          <>
            <Button
              needs="operator everywhere"
              icon="play"
              disabled={suite.cases.length === 0}
              onClick={() => (running.value = true)}
            >
              Run
            </Button>
            <Button
              needs="operator everywhere"
              kind="quiet"
              icon="trash"
              label="Delete the suite"
              onClick={remove}
            />
          </>
        }
      >
        <Cases suite={suite} />
      </Card>
      {chosen && <EvalReport key={chosen} id={chosen} />}
      <History suite={suite} chosen={chosen} />
      {running.value && <RunEval suite={suite} onClose={() => (running.value = false)} />}
    </>
  );
}

function One({ id, evalId }: { id: string; evalId: string | null }) {
  const suite = useResource(() => api.get<Suite>(suitePath(id)), [id], EVAL_NEWS);
  if (suite.error.value?.status === 404)
    return <Empty icon="search" title="There is no such suite" />;
  return <Await from={suite}>{(found) => <Loaded suite={found} evalId={evalId} />}</Await>;
}

function All() {
  const suites = useSuites();
  return (
    <Card flush title="Suites">
      <Await from={suites}>
        {(all) => (
          <Table
            label="Suites"
            rows={all}
            keyOf={({ id }) => id}
            empty={
              <Empty icon="target" title="No suites">
                Press “Save as a case” on an ended mission, and you can run it again on another
                model or prompt.
              </Empty>
            }
            columns={[
              { title: "Name", kind: "main", cell: ({ id }) => <a href={addressOf(id)}>{id}</a> },
              { title: "Cases", kind: "number", cell: ({ cases }) => plural(cases, "case") },
              {
                title: "Latest eval",
                kind: "number",
                cell: ({ latest }) => (latest ? <Score of={latest} /> : "–"),
              },
            ]}
          />
        )}
      </Await>
    </Card>
  );
}

export function Suites({ id, evalId }: { id: string; evalId: string | null }) {
  return id ? <One key={id} id={id} evalId={evalId} /> : <All />;
}
