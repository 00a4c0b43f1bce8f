import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { count, money, words } from "../../core/format";
import { slotName } from "../../core/slots";
import type { Run } from "../../core/types";
import { Icon } from "../../ui/Icon";
import { Badge } from "../../ui/parts";
import { Activity, Elapsed, Light, lightOf } from "./bits";
import type { Journal } from "./journal";
import { runName, treeOf, type Branch } from "./tree";

export interface RunsProps {
  runs: Run[];
  chosen?: number;
  linkTo: (run: number) => string;
}

/** One stop for Tab. The arrow keys move through it and fold its branches. */
export function RunTree({ runs, chosen, linkTo, journal }: RunsProps & { journal: Journal }) {
  const tree = useRef<HTMLDivElement>(null);
  const folded = useSignal<number[]>([]);
  const isOpen = ({ run }: Branch) => !folded.value.includes(run.id);
  const flatten = (branch: Branch): Branch[] =>
    isOpen(branch) ? [branch, ...branch.children.flatMap(flatten)] : [branch];
  const rows = treeOf(runs).flatMap(flatten);
  const stop = rows.find(({ run }) => run.id === chosen) ?? rows[0];

  // Only the tree scrolls to the chosen run: the page stays where it is.
  useEffect(() => {
    const box = tree.current!;
    const row = box.querySelector<HTMLElement>("[aria-selected=true]");
    const below = row ? row.offsetTop - box.scrollTop : 0;
    if (row && (below < 0 || below + row.offsetHeight > box.clientHeight))
      box.scrollTop = row.offsetTop - box.clientHeight / 2;
  }, [chosen]);

  function toggle(branch: Branch) {
    const { id } = branch.run;
    folded.value = isOpen(branch)
      ? [...folded.value, id]
      : folded.value.filter((other) => other !== id);
  }

  function onKey(event: KeyboardEvent, branch: Branch, at: number) {
    const forks = branch.children.length > 0;
    const to = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      ArrowRight: forks ? at + 1 : at,
      ArrowLeft: rows.findIndex(({ run }) => run.id === branch.run.parent_id),
      Home: 0,
      End: rows.length - 1,
    }[event.key];

    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (forks && event.key === (isOpen(branch) ? "ArrowLeft" : "ArrowRight")) return toggle(branch);
    (tree.current!.children[to] as HTMLElement | undefined)?.focus();
  }

  return (
    <div class="run-tree" ref={tree} role="tree" aria-label="Runs">
      {rows.map((branch, at) => {
        const { run, level, children } = branch;
        return (
          <a
            key={run.id}
            href={linkTo(run.id)}
            role="treeitem"
            style={{ "--indent": `${level * 14}px` }}
            aria-level={level + 1}
            aria-selected={run.id === chosen}
            aria-expanded={children.length > 0 ? isOpen(branch) : undefined}
            tabIndex={branch === stop ? 0 : -1}
            onKeyDown={(event) => onKey(event, branch, at)}
          >
            <span class="run-who">
              <span
                class="run-toggle"
                onClick={(event) => {
                  if (children.length === 0) return;
                  event.preventDefault();
                  toggle(branch);
                }}
              >
                {children.length > 0 && <Icon name="chevron" />}
              </span>
              <Light status={lightOf(run)} />
              <span class="clip" title={runName(run)}>
                {runName(run)}
              </span>
            </span>
            <span class="run-activity">
              {run.step_label && <small class="muted clip run-agent">{run.agent_name}</small>}
              {run.inherited && <Badge>Inherited</Badge>}
              {run.conducts && <Badge>{words(run.conducts)}</Badge>}
              {!!run.slot && run.slot > 1 && <Badge>{slotName(run.slot)}</Badge>}
              <Activity run={run} log={journal.run(run.id)} />
            </span>
            <span class="run-figure">
              {run.started_at && <Elapsed from={run.started_at} to={run.finished_at} />}
            </span>
            <span class="run-figure run-minor">{count(run.tokens)} tokens</span>
            <span class="run-figure run-minor">{money(run.cost_usd)}</span>
          </a>
        );
      })}
    </div>
  );
}
