/** What a node of the graph is, what it is called, and where it leads. */
import type { SimulationNodeDatum } from "d3-force";
import { api } from "../core/api";
import { go, href } from "../core/tabs";
import type { Tone } from "../ui/parts";
import { toast } from "../ui/toast";
import type { Colour } from "./colours";

/** A specialist is an ephemeral agent, recruited for one task. */
export type Kind = "agent" | "mission" | "specialist";

export interface Node extends SimulationNodeDatum {
  id: string;
  kind: Kind;
  name: string;
  /** An index into STATES. */
  status: number;
  /** The percentage of its budget that is left. */
  battery: number;
  /** Its row in the hierarchy. Missions and specialists take theirs from their agents. */
  level: number;
  /** Whom it works for now, or else reports to. */
  above?: Node;
  x: number;
  y: number;
}

export interface Edge {
  source: Node;
  target: Node;
  /** False for a mere reporting line. */
  working: boolean;
}

export const MISSION = 4;

/** In the order of the pulse's status numbers. */
export const STATES: { word: string; tone: Tone; colour: Colour }[] = [
  { word: "Idle", tone: "plain", colour: "muted" },
  { word: "Busy", tone: "busy", colour: "busy" },
  { word: "Last run failed", tone: "bad", colour: "bad" },
  { word: "Paused or no model", tone: "warn", colour: "warn" },
  { word: "Under way", tone: "good", colour: "accent" },
];

export const stateOf = (node: Node) => STATES[node.status] ?? STATES[0]!;

/** Undefined for a specialist, whose mission the pulse does not name. */
export const addressOf = ({ kind, id }: Node): string | undefined =>
  kind === "specialist" ? undefined : href(kind === "agent" ? "hierarchy" : "missions", id);

interface GraphReply {
  nodes: { id: string; metadata: { mission_id: string; run: number } }[];
}

export async function openNode(node: Node): Promise<void> {
  const address = addressOf(node);
  if (address) return go(address);

  const { nodes } = await api.get<GraphReply>("/agents/graph");
  const found = nodes.find(({ id }) => id === node.id)?.metadata;
  if (found) go(href("missions", found.mission_id, found.run));
  else toast(`${node.name} has finished. Its work is under Missions.`);
}
