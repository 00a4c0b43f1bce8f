/** The swarm as the pulse tells it, and its layout. All the graphs of a window share this one,
 * and it does nothing while none of them can be seen. */
import { effect, signal, untracked } from "@preact/signals";
import { forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import { api } from "../core/api";
import { agents } from "../core/engine";
import { pulse } from "../core/live";
import { Resource } from "../core/resource";
import type { Agent, Mission, Page, Pulse } from "../core/types";
import { MISSION, type Edge, type Node } from "./nodes";

const LEVEL_HEIGHT = 80;
const ROOMY = 30;
const GOLDEN_ANGLE = 2.39996;

const isLeaf = (node: Node) => node.kind === "specialist";

/** How firmly a node keeps to its row. A crowd in rows would be a thin band, so it may spread. */
const rowPull = (node: Node, _at: number, all: Node[]) =>
  0.08 + (isLeaf(node) ? 0 : 0.6 * Math.min(1, (ROOMY / all.length) ** 2));

const springs = forceLink<Node, Edge>().distance(({ target }) =>
  isLeaf(target) ? 42 : LEVEL_HEIGHT,
);

/** Its own timer is stopped: the frames in frames.ts step it. */
export const layout = forceSimulation<Node>()
  .stop()
  .alphaMin(0.005)
  .alphaDecay(0.035)
  .force("springs", springs)
  .force(
    "apart",
    forceManyBody<Node>()
      .strength((node) => (isLeaf(node) ? -36 : -320))
      .theta(1.5),
  )
  .force("x", forceX<Node>().strength(0.03))
  .force("y", forceY<Node>((node) => node.level * LEVEL_HEIGHT).strength(rowPull));

/** Replaced whenever anything that is drawn, other than a position, has changed. */
export const swarm = signal<{ nodes: Node[]; edges: Edge[] } | null>(null);

export const isSettled = (): boolean => layout.alpha() < layout.alphaMin();
export const stir = (heat: number): void => void layout.alpha(Math.max(layout.alpha(), heat));

const missionNames = new Resource(async (known?: Map<string, string>) => {
  const { data } = await api.get<Page<Mission>>("/missions?per_page=50");
  const kept = [...(known ?? [])].filter(([id]) => byId.has(id));
  const latest = data.map(({ id, name, message }) => [id, name ?? message.slice(0, 80)] as const);
  return new Map([...kept, ...latest]);
});

let byId = new Map<string, Node>();
let arrivals = 0;

function levelOf(agent: Agent, roster: Map<string, Agent>): number {
  let level = 0;
  for (let at = agent; level < roster.size; level++) {
    const boss = roster.get(at.reports_to ?? "");
    if (!boss) break;
    at = boss;
  }
  return level;
}

function identify(
  { id, status }: Pulse["nodes"][number],
  roster: Map<string, Agent>,
): Pick<Node, "kind" | "name" | "level"> {
  const agent = roster.get(id);
  if (agent) return { kind: "agent", name: agent.name, level: levelOf(agent, roster) };
  if (status === MISSION)
    return {
      kind: "mission",
      name: missionNames.data.peek()?.get(id) ?? `Mission ${id.slice(0, 8)}`,
      level: 0,
    };
  const run = id.lastIndexOf("#");
  return run < 0
    ? { kind: "agent", name: id, level: 0 }
    : { kind: "specialist", name: id.slice(0, run), level: 0 };
}

/** A newcomer starts beside the node above it, so that it does not fly in across the others. */
function place(node: Node): void {
  const angle = ++arrivals * GOLDEN_ANGLE;
  const near = node.above && !Number.isNaN(node.above.x) ? node.above : { x: 0, y: 0 };
  node.x = near.x + Math.cos(angle) * 36;
  node.y = isLeaf(node) ? near.y + Math.sin(angle) * 36 : node.level * LEVEL_HEIGHT;
}

function edgesOf(beat: Pulse, roster: Map<string, Agent>): Edge[] {
  const edges: Edge[] = [];
  const join = (source: Node | undefined, target: Node | undefined, working: boolean) => {
    if (!source || !target || source === target.above) return;
    if (source.kind === "mission") source.level = target.level - 1;
    if (isLeaf(target)) target.level = source.level + 0.5;
    target.above ??= source;
    edges.push({ source, target, working });
  };

  for (const node of byId.values()) node.above = undefined;
  for (const { source, target } of beat.edges) join(byId.get(source), byId.get(target), true);
  for (const { id, reports_to } of roster.values())
    join(byId.get(reports_to ?? ""), byId.get(id), false);
  return edges;
}

const sameEdges = (a: Edge[], b: Edge[]) =>
  a.length === b.length &&
  a.every(({ source, target, working }, at) => {
    const other = b[at]!;
    return source === other.source && target === other.target && working === other.working;
  });

function absorb(beat: Pulse, roster: Map<string, Agent>): void {
  const before = swarm.peek();
  const known = byId;
  const fresh: Node[] = [];
  let changed = false;

  byId = new Map();
  for (const told of beat.nodes) {
    const { id, status, battery } = told;
    const identity = identify(told, roster);
    let node = known.get(id);

    if (!node) fresh.push((node = { id, status, battery, ...identity, x: NaN, y: NaN }));
    changed ||= node.status !== status || node.battery !== battery || node.name !== identity.name;
    byId.set(id, Object.assign(node, identity, { status, battery }));
  }

  const nodes = [...byId.values()];
  const edges = edgesOf(beat, roster);
  const reshaped =
    !before || fresh.length > 0 || byId.size !== known.size || !sameEdges(edges, before.edges);

  if (reshaped) {
    fresh.forEach(place);
    springs.links([]);
    layout.nodes(nodes);
    springs.links(edges);
    // A few newcomers in a crowd should not shake all of it.
    stir(Math.min(0.12 + (2 * fresh.length) / (nodes.length || 1), 1));
  }
  if (reshaped || changed) swarm.value = { nodes, edges };
  if (fresh.some(({ kind }) => kind === "mission")) missionNames.invalidate();
}

const followers = signal(0);

effect(() => {
  if (followers.value === 0) return;
  const [beat, roster] = [pulse.value, agents.data.value];
  void missionNames.data.value; // a name may come after the pulse that first showed its mission
  if (beat && (roster || agents.error.value))
    untracked(() => absorb(beat, new Map(roster?.map((agent) => [agent.id, agent]))));
});

/** Keeps `swarm` up to date until the returned function is called. */
export function followSwarm(): () => void {
  followers.value = followers.peek() + 1;
  return () => void (followers.value = followers.peek() - 1);
}
