/** Who reports to whom, and how that is laid out in a given width. */
import type { Agent } from "../../core/types";

export interface Member {
  agent: Agent;
  reports: Member[];
}

/** Those with no manager, each with its team. The engine allows no cycle. */
export function treeOf(agents: readonly Agent[]): Member[] {
  const members = new Map<string | null, Member>(
    agents.map((agent) => [agent.id, { agent, reports: [] }]),
  );
  const top: Member[] = [];
  for (const member of members.values())
    (members.get(member.agent.reports_to)?.reports ?? top).push(member);
  return top;
}

/** Only those that match, and the managers above them. */
export function narrowed(members: Member[], matches: (agent: Agent) => boolean): Member[] {
  return members
    .map(({ agent, reports }) => ({ agent, reports: narrowed(reports, matches) }))
    .filter(({ agent, reports }) => reports.length > 0 || matches(agent));
}

export const sizeOf = (members: Member[]): number =>
  members.reduce((sum, member) => sum + 1 + sizeOf(member.reports), 0);

/** The ids of an agent and of everyone under it: none of them can be its manager. */
export function teamOf(agents: readonly Agent[], id: string): Set<string> {
  const team = new Set([id]);
  for (const above of team)
    for (const agent of agents) if (agent.reports_to === above) team.add(agent.id);
  return team;
}

const manages = (member: Member) => member.reports.length > 0;

export interface Cell {
  member: Member;
  columns: number;
}

/** Fills rows with one manager's reports. Each takes as many columns as its own team can use, so
 * a large chart grows downwards and never sideways. */
export function rowsOf(members: Member[], most: number, folded: readonly string[]): Cell[][] {
  const breadth = ({ agent, reports }: Member): number =>
    folded.includes(agent.id) ? 1 : reports.reduce((sum, one) => sum + breadth(one), 0) || 1;
  const rows: Cell[][] = [];

  // Managers first: alone in a row above a team, a colleague would look like its manager.
  for (const member of [...members.filter(manages), ...members.filter((one) => !manages(one))]) {
    const cell = { member, columns: Math.min(breadth(member), most) };
    const row = rows.find((cells) => columnsIn(cells) + cell.columns <= most);
    if (row) row.push(cell);
    else rows.push([cell]);
  }
  return rows;
}

export const columnsIn = (cells: Cell[]): number =>
  cells.reduce((sum, cell) => sum + cell.columns, 0);
