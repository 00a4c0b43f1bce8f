/** The graph as a table, for the keyboard and for screen readers. */
import { useSignal } from "@preact/signals";
import { useContext, useEffect } from "preact/hooks";
import { words } from "../../core/format";
import { link } from "../../core/live";
import { paged } from "../../core/paging";
import { Shown } from "../../core/resource";
import { Absence, census, NodeState } from "../../graph/Graph";
import { addressOf, openNode, stateOf, type Node } from "../../graph/nodes";
import { followSwarm, swarm } from "../../graph/swarm";
import { Finder } from "../../ui/Finder";
import { Empty, Pager } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";
import { toastError } from "../../ui/toast";

const PER_PAGE = 25;

function Name({ node }: { node: Node }) {
  const address = addressOf(node);
  return address ? (
    <a href={address}>{node.name}</a>
  ) : (
    <button type="button" class="engine-open" onClick={() => openNode(node).catch(toastError)}>
      {node.name}
    </button>
  );
}

const columns: Column<Node>[] = [
  { title: "Name", kind: "main", cell: (node) => <Name node={{ ...node }} /> },
  { title: "Kind", minor: true, cell: ({ kind }) => words(kind) },
  { title: "Status", cell: (node) => <NodeState node={{ ...node }} /> },
  {
    title: "Under",
    minor: true,
    cell: ({ above }) => <div class="engine-under clip">{above?.name}</div>,
  },
  { title: "Budget left", kind: "number", cell: ({ battery }) => `${battery}%` },
];

export function NodeList() {
  const shown = useContext(Shown);
  const wanted = useSignal("");
  const chosenPage = useSignal(1);

  useEffect(() => (shown ? followSwarm() : undefined), [shown]);
  if (!shown) return null;
  if (!swarm.value?.nodes.length || link.value === "offline") return <Absence />;

  const text = wanted.value.trim().toLowerCase();
  const found = swarm.value.nodes.filter((node) =>
    `${node.name} ${node.kind} ${stateOf(node).word}`.toLowerCase().includes(text),
  );
  const page = paged(found, chosenPage.value, PER_PAGE);

  return (
    <>
      <div class="row engine-filter">
        <Finder label="Filter by name, kind or status" text={wanted} page={chosenPage} />
        <small class="muted">{census()}</small>
      </div>
      <Table
        label="Swarm"
        columns={columns}
        rows={page.data}
        keyOf={({ id }) => id}
        empty={<Empty icon="search" title="Nothing matches" />}
      />
      <Pager of={page} onPage={(to) => (chosenPage.value = to)} />
    </>
  );
}
