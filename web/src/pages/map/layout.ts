/** Places an answer's nodes. The same answer always gets the same picture. */
import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import type { Blast, Item, Overview } from "./map";

export interface Dot {
  item: Item;
  x: number;
  y: number;
  radius: number;
  isTarget?: boolean;
}

export interface Arrow {
  source: Dot;
  target: Dot;
  weight: number;
  byName: boolean;
}

/** Dots come in the order in which they get room for a label. */
export interface Picture {
  dots: Dot[];
  arrows: Arrow[];
  rings: number[];
}

const TICKS = 200;
const RING_GAP = 130;
const ROOM_ON_RING = 16;

export function pictureOfOverview({ nodes, links }: Overview): Picture {
  const most = Math.max(...nodes.map((node) => node.lines), 1);
  const dots = nodes.map((item, index) => ({
    item,
    x: 30 * Math.sqrt(index) * Math.cos(index * 2.4),
    y: 30 * Math.sqrt(index) * Math.sin(index * 2.4),
    radius: 4 + (nodes.length > 60 ? 8 : 16) * Math.sqrt(item.lines / most),
  }));
  const byId = new Map(dots.map((dot) => [dot.item.id, dot]));
  const arrows = links.flatMap((link) => {
    const [source, target] = [byId.get(link.source), byId.get(link.target)];
    return source && target
      ? [{ source, target, weight: link.count, byName: link.by_name === link.count }]
      : [];
  });

  forceSimulation(dots)
    .force("links", forceLink(arrows).distance(110))
    .force("apart", forceManyBody().strength(-420))
    .force("room", forceCollide(42))
    .force("x", forceX().strength(0.13))
    .force("y", forceY().strength(0.12))
    .alphaDecay(1 - 0.001 ** (1 / TICKS))
    .stop()
    .tick(TICKS);
  return { dots, arrows, rings: [] };
}

/** One ring for each step. A dependent lies within the slice of the one that it depends on. */
export function pictureOfBlast(blast: Blast, centre: Item): Picture {
  const middle: Dot = { item: centre, x: 0, y: 0, radius: 11, isTarget: true };
  const children = new Map<string, Blast["dependents"]>();
  for (const one of blast.dependents) {
    const parent = one.depth === 1 ? "" : one.via;
    children.set(parent, [...(children.get(parent) ?? []), one]);
  }

  const leaves = (id: string): number =>
    children.get(id)?.reduce((sum, child) => sum + leaves(child.id), 0) ?? 1;
  const all = leaves("");
  const steps = Math.max(...blast.dependents.map((one) => one.depth), 0);
  const gap = Math.max(RING_GAP, (all * ROOM_ON_RING) / (2 * Math.PI) / Math.max(steps, 1));
  const rings = Array.from({ length: steps }, (_, step) => (step + 1) * gap);
  const picture: Picture = { dots: [middle], arrows: [], rings };
  const queue = [{ id: "", target: middle, from: 0 }];

  for (const { id, target, from } of queue) {
    let taken = from;
    for (const item of children.get(id) ?? []) {
      const angle = ((taken + leaves(item.id) / 2) / all) * 2 * Math.PI + 0.3;
      const [x, y] = [Math.cos(angle) * item.depth * gap, Math.sin(angle) * item.depth * gap];
      const source = { item, x, y, radius: item.depth === 1 ? 6 : 4.5 };
      picture.dots.push(source);
      picture.arrows.push({ source, target, weight: 1, byName: item.match === "name" });
      queue.push({ id: item.id, target: source, from: taken });
      taken += leaves(item.id);
    }
  }
  return picture;
}
