/** The org chart: nested lists, with lines drawn by their borders. */
import { signal, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { may } from "../../core/rights";
import { stored } from "../../core/stored";
import type { Agent } from "../../core/types";
import { Icon } from "../../ui/Icon";
import { Empty } from "../../ui/parts";
import { tint } from "../../ui/tint";
import { toastError } from "../../ui/toast";
import { move } from "./actions";
import { AgentCard } from "./AgentCard";
import { troublesOf } from "./standing";
import { columnsIn, narrowed, rowsOf, sizeOf, teamOf, treeOf, type Member } from "./tree";

const COLUMN_PX = 270;

const folded = stored<string[]>("hierarchy.folded", [], sessionStorage);
const dragged = signal<{ agent: Agent; team: Set<string> } | null>(null);

interface Shared {
  agents: Agent[];
  spentBy: (agent: Agent) => number | undefined;
  /** While a search narrows the chart, nothing is folded away. */
  searching: boolean;
}

/** Makes an element take a dragged card, for this manager. Null is the operator. */
function useDrop(manager: string | null) {
  const over = useSignal(false);
  const drag = dragged.value;
  const accepts = drag && drag.agent.reports_to !== manager && !drag.team.has(manager ?? "");

  function hover(event: DragEvent) {
    if (!accepts) return;
    event.preventDefault();
    over.value = true;
  }
  return {
    "data-drop": !drag ? undefined : !accepts ? "no" : over.value ? "over" : "yes",
    onDragEnter: hover,
    onDragOver: hover,
    onDragLeave: () => (over.value = false),
    onDrop(event: DragEvent) {
      event.preventDefault();
      over.value = false;
      dragged.value = null;
      if (accepts) move(drag.agent, manager).catch(toastError);
    },
  };
}

function Branch({ member, columns, ...shared }: Shared & { member: Member; columns: number }) {
  const { agent, reports } = member;
  const open = shared.searching || !folded.value.includes(agent.id);
  const others = folded.value.filter((id) => id !== agent.id);

  return (
    <>
      <article
        class="org-card"
        aria-label={agent.name}
        style={tint(agent)}
        draggable={may("admin")}
        onDragStart={(event) => {
          event.dataTransfer?.setData("application/x-tadpole-agent", agent.id);
          dragged.value = { agent, team: teamOf(shared.agents, agent.id) };
        }}
        onDragEnd={() => (dragged.value = null)}
        {...useDrop(agent.id)}
      >
        <AgentCard agent={agent} spent={shared.spentBy(agent)} />
        {reports.length > 0 && !shared.searching && (
          <button
            class="org-fold"
            aria-label={`Team of ${agent.name}: ${sizeOf(reports)}`}
            aria-expanded={open}
            onClick={() => (folded.value = open ? [...others, agent.id] : others)}
          >
            {sizeOf(reports)}
            <Icon name="chevron" />
          </button>
        )}
      </article>
      {open && <Reports members={reports} to={agent.name} columns={columns} {...shared} />}
    </>
  );
}

type ReportsProps = Shared & { members: Member[]; to: string; columns: number };

function Reports({ members, to, columns, ...shared }: ReportsProps) {
  const rows = rowsOf(members, columns, shared.searching ? [] : folded.value);
  if (rows.length === 0) return null;

  return (
    <ul class="org-reports" aria-label={`Reporting to ${to}`}>
      {rows.flatMap((cells, row) =>
        cells.map((cell, place) => (
          <li
            key={cell.member.agent.id}
            data-first={(rows.length === 1 && place === 0) || undefined}
            data-last={place === cells.length - 1 || undefined}
            data-above={row < rows.length - 1 || undefined}
            data-spine={(place === 0 && row < rows.length - 1) || undefined}
            // The first row is spread out, so that its line meets the one from the manager.
            style={{ width: `${(100 * cell.columns) / (row ? columns : columnsIn(cells))}%` }}
          >
            <Branch member={cell.member} columns={cell.columns} {...shared} />
          </li>
        )),
      )}
    </ul>
  );
}

export function Chart({
  agents,
  spentBy,
  search,
}: Pick<Shared, "agents" | "spentBy"> & { search: string }) {
  const box = useRef<HTMLDivElement>(null);
  const columns = useSignal(1);
  const drop = useDrop(null);
  const sought = search.trim().toLowerCase();
  const members = narrowed(treeOf(agents), (agent) => {
    const troubles = troublesOf(agent, spentBy(agent)).map((trouble) => trouble.label);
    const about = [agent.name, agent.role, agent.department, agent.model, ...troubles];
    return about.join(" ").toLowerCase().includes(sought);
  });
  const shared = { agents, spentBy, searching: sought !== "" };

  useLayoutEffect(() => {
    const element = box.current!;
    const measure = () => {
      // A hidden tab has no width, and should keep its layout.
      if (element.offsetWidth) columns.value = Math.floor(element.offsetWidth / COLUMN_PX) || 1;
    };
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  return (
    <div ref={box} class={`org ${columns.value === 1 ? "org-indented" : "org-spread"}`}>
      {members.length === 0 ? (
        <Empty icon="search" title="No agent matches" />
      ) : (
        <>
          <div class="org-you" {...drop}>
            You
          </div>
          <Reports members={members} to="you" columns={columns.value} {...shared} />
        </>
      )}
    </div>
  );
}
