/** #/missions/ID/compare: which mission to set beside this one. */
import { useSignal } from "@preact/signals";
import { api, query } from "../../core/api";
import { agentName } from "../../core/engine";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import { standingOf, type Mission, type Page } from "../../core/types";
import { Field } from "../../ui/Form";
import { Await, Badge, Card, Empty, PageHead, Pager, StatusLight, Time } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";
import { missionTitle } from "../missions/MissionTable";
import { compareAddress } from "./turns";

export function Choose({ id }: { id: string }) {
  const wanted = useSignal({ q: "", page: 1 });
  const missions = useResource(
    () => api.get<Page<Mission>>("/missions" + query(wanted.value)),
    [wanted.value],
  );
  const columns: Column<Mission>[] = [
    {
      title: "Mission",
      kind: "main",
      cell: (one) => (
        <>
          {one.fork?.mission_id === id && [<Badge>Its fork</Badge>, " "]}
          <a href={compareAddress(id, one.id)}>{missionTitle(one)}</a>
        </>
      ),
    },
    { title: "Status", cell: (one) => <StatusLight status={standingOf(one)} /> },
    { title: "Agent", minor: true, cell: ({ agent_id }) => agentName(agent_id) },
    { title: "Started", kind: "number", cell: ({ created_at }) => <Time at={created_at} /> },
  ];

  return (
    <>
      <PageHead
        title="Compare"
        about={
          <>
            Choose a mission to set beside <a href={href("missions", id)}>this one</a>.
          </>
        }
      />
      <Field
        name="q"
        label="Search"
        placeholder="An id, or words in the name, message or result"
        onInput={(q) => (wanted.value = { q: q.trim(), page: 1 })}
      />
      <Card flush>
        <Await from={missions}>
          {(page) => (
            <>
              <Table
                label="Missions"
                columns={columns}
                rows={page.data.filter((one) => one.id !== id)}
                keyOf={(one) => one.id}
                empty={<Empty icon="search" title="No other mission" />}
              />
              <Pager of={page} onPage={(to) => (wanted.value = { ...wanted.value, page: to })} />
            </>
          )}
        </Await>
      </Card>
    </>
  );
}
