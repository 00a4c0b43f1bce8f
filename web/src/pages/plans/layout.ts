/** Places a plan's steps in columns, left to right, each after all that it depends on. */

interface Linked {
  id: string;
  depends_on: string[];
}

export const [WIDTH, HEIGHT] = [176, 46];
const [COLUMN, GAP, LANE, MARGIN] = [228, 10, 4, 16];

/** A step's box; or a lane, which takes its lines through a column clear of the boxes there. */
export interface Cell {
  /** The step's place in the plan. */
  step: number;
  lane: boolean;
  column: number;
  x: number;
  /** Of its middle. */
  y: number;
  before: Cell[];
}

export interface Line {
  from: number;
  to: number;
  path: string;
}

/** For each step, the places of those that it needs. Unknown ones are left out. */
function needsOf(steps: Linked[]): number[][] {
  const places = new Map(steps.map(({ id }, at) => [id, at]));
  return steps.map((step) => [...new Set(step.depends_on)].flatMap((id) => places.get(id) ?? []));
}

/** Each step's column, from 0. A draft may have a cycle, which is cut where it closes. */
export function columnsOf(steps: Linked[]): number[] {
  const needs = needsOf(steps);
  const columns: number[] = [];
  const columnOf = (at: number): number => {
    if (columns[at] !== undefined) return columns[at];
    columns[at] = -1;
    return (columns[at] = Math.max(-1, ...needs[at]!.map(columnOf)) + 1);
  };
  return steps.map((_, at) => columnOf(at));
}

const room = (cell: Cell) => (cell.lane ? LANE : HEIGHT) + GAP;
const mean = (values: number[]) => values.reduce((sum, one) => sum + one, 0) / values.length;

/** Puts each cell as near as there is room to the middle of those that lead to it. */
function settle(cells: Cell[]): void {
  const wanted = new Map(
    cells.map((cell) => [cell, cell.before.length ? mean(cell.before.map(({ y }) => y)) : 0]),
  );
  let bottom = -Infinity;

  cells.sort((a, b) => wanted.get(a)! - wanted.get(b)!);
  for (const cell of cells) {
    cell.y = Math.max(wanted.get(cell)!, bottom + room(cell) / 2);
    bottom = cell.y + room(cell) / 2;
  }
  const drift = mean(cells.map((cell) => cell.y - wanted.get(cell)!));
  for (const cell of cells) cell.y -= drift;
}

function pathThrough([first, ...rest]: Cell[]): string {
  let y = first!.y;
  let path = `M${first!.x + WIDTH} ${y}`;

  for (const cell of rest) {
    const bend = cell.x - (COLUMN - WIDTH) / 2;
    path += `C${bend} ${y} ${bend} ${cell.y} ${cell.x} ${cell.y}${cell.lane ? `h${WIDTH}` : ""}`;
    y = cell.y;
  }
  return path;
}

export function layOut(steps: Linked[]) {
  const columns: Cell[][] = [];
  const add = (step: number, column: number, before?: Cell): Cell => {
    const x = MARGIN + column * COLUMN;
    const cell = { step, column, x, y: 0, lane: !!before, before: before ? [before] : [] };
    (columns[column] ??= []).push(cell);
    return cell;
  };
  const boxes = columnsOf(steps).map((column, step) => add(step, column));
  const tracks = boxes.map((box) => [box]); // all the lines from one step share its lanes
  const routes: Cell[][] = [];

  needsOf(steps).forEach((needs, to) => {
    const box = boxes[to]!;
    for (const from of needs) {
      const track = tracks[from]!;
      const span = box.column - track[0]!.column;
      if (span < 1) continue;
      while (track.length < span) track.push(add(from, track.at(-1)!.column + 1, track.at(-1)));
      box.before.push(track[span - 1]!);
      routes.push([...track.slice(0, span), box]);
    }
  });
  columns.forEach(settle);

  const cells = columns.flat();
  const top = cells.reduce((least, { y }) => Math.min(least, y), Infinity) - HEIGHT / 2 - MARGIN;
  for (const cell of cells) cell.y = Math.round(cell.y - top);
  return {
    boxes,
    lines: routes.map((route): Line => ({
      from: route[0]!.step,
      to: route.at(-1)!.step,
      path: pathThrough(route),
    })),
    width: (columns.length - 1) * COLUMN + WIDTH + 2 * MARGIN,
    height: cells.reduce((most, { y }) => Math.max(most, y), 0) + HEIGHT / 2 + MARGIN,
  };
}
