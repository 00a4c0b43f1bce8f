/** The audit trail, and the part of it that tells of calls to other hosts. */
import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { api, query } from "../../core/api";
import { MISSION_EVENTS } from "../../core/engine";
import { words } from "../../core/format";
import { useResource, type Resource } from "../../core/resource";
import { go, href, type Place } from "../../core/tabs";
import type { Page } from "../../core/types";
import type { PageProps } from "../../shell/pages";
import { Await, Badge, Card, Empty, Pager, Time } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";
import { Exact } from "../../ui/Exact";
import { actorOf, EntryDetails, KINDS, Proof, type Entry } from "./Entry";
import { Verify } from "./Verify";

/** Signing sends no event. */
const RECHECK_MS = 5000;

function useEntries(route: string, place: Place) {
  const [kind, page] = [place.query.get("kind"), place.query.get("page")];
  const address = `/oversight/security/${kind ? "audit-trail" : route}${query({ kind, page })}`;
  return useResource(() => api.get<Page<Entry>>(address), [address], {
    on: MISSION_EVENTS,
    every: RECHECK_MS,
  });
}

interface LogProps {
  title: string;
  place: Place;
  entries: Resource<Page<Entry>>;
  kinds: [string, string][];
  /** Given the function that draws the button for an entry's details. */
  columns: (subject: (entry: Entry) => ComponentChildren) => Column<Entry>[];
  empty: string;
}

function Log({ title, place, entries, kinds, columns, empty }: LogProps) {
  const opened = useSignal<Entry | null>(null);
  const kind = place.query.get("kind") ?? "";
  const show = (members: { kind: string; page?: number }) =>
    go(href(place.page, ...place.parts) + query(members));
  const fresh = entries.data.value?.data.find(({ seq }) => seq === opened.value?.seq);

  const subject = (entry: Entry) => (
    <button type="button" class="security-subject clip" onClick={() => (opened.value = entry)}>
      <Exact text={entry.kind === "run" ? words(entry.subject) : entry.subject} />{" "}
      <span class="muted">{noteOn(entry)}</span>
    </button>
  );
  const filter = (
    <select
      class="input"
      aria-label="Show"
      value={kind}
      onChange={(event) => show({ kind: event.currentTarget.value })}
    >
      {[["", "Everything"], ...kinds].map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );

  return (
    <Card title={title} actions={filter} flush>
      <Await from={entries}>
        {(found) => (
          <>
            <Table
              label={title}
              columns={columns(subject)}
              rows={found.data}
              keyOf={(entry) => entry.seq}
              empty={<Empty icon="shield" title={kind ? "Nothing of this kind" : empty} />}
            />
            <Pager of={found} onPage={(page) => show({ kind, page })} />
          </>
        )}
      </Await>
      {opened.value && (
        <EntryDetails entry={fresh ?? opened.value} onClose={() => (opened.value = null)} />
      )}
    </Card>
  );
}

/** A few words to go after the subject. */
function noteOn({ kind, event, detail }: Entry): string {
  if (kind === "tool")
    return event === "tool_start" ? "started" : detail?.failed ? "failed" : "ended";
  const note = detail?.decision ?? detail?.model ?? detail?.status ?? detail?.error;
  return typeof note === "string" ? note.slice(0, 200) : "";
}

const who: Column<Entry> = {
  title: "Who",
  minor: true,
  cell: (entry) => <div class="security-actor clip">{actorOf(entry)}</div>,
};
const when: Column<Entry> = { title: "When", minor: true, cell: ({ at }) => <Time at={at} /> };
const proof: Column<Entry> = { title: "Proof", cell: (entry) => <Proof entry={entry} /> };

export function Trail({ place }: PageProps) {
  const entries = useEntries("audit-trail", place);
  return (
    <>
      <Verify onChecked={entries.refresh} />
      <Log
        title="Entries"
        place={place}
        entries={entries}
        kinds={Object.entries(KINDS)}
        empty="Nothing has been recorded"
        columns={(subject) => [
          { title: "No.", cell: ({ seq }) => <span class="muted">{seq}</span> },
          { title: "Kind", minor: true, cell: ({ kind }) => KINDS[kind] ?? words(kind) },
          { title: "Subject", kind: "main", cell: subject },
          who,
          when,
          proof,
        ]}
      />
    </>
  );
}

export function Egress({ place }: PageProps) {
  return (
    <Log
      title="Calls to other hosts"
      place={place}
      entries={useEntries("egress", place)}
      kinds={[
        ["egress", "Sent"],
        ["egress_blocked", "Blocked"],
      ]}
      empty="No call has gone out"
      columns={(subject) => [
        {
          title: "Outcome",
          cell: ({ kind }) =>
            kind === "egress" ? <Badge>Sent</Badge> : <Badge tone="bad">Blocked</Badge>,
        },
        { title: "Host", kind: "main", cell: subject },
        who,
        { ...when, minor: false },
        { ...proof, minor: true },
      ]}
    />
  );
}
