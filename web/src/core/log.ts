/** The system log: the engine's lines, and this window's own. */
import { effect, signal } from "@preact/signals";
import { api } from "./api";
import { listen, RESYNC, signedIn } from "./live";
import { Resource } from "./resource";
import { engineUrl } from "./settings";

export interface LogLine {
  id: string;
  timestamp: string;
  severity: "info" | "success" | "warning" | "error";
  text: string;
  agent_name?: string;
  mission_id?: string;
  /** When a delegated run starts: the agents above it, then its own. */
  lineage?: string[] | null;
}

const MOST_LINES = 300;

/** Oldest first. */
export const logLines = signal<LogLine[]>([]);

/** The newest of the engine's lines at the last clearing: those up to it never come back. */
let clearedUpTo = 0;
let newest = 0;
let ownLines = 0;
let arriving: LogLine[] = [];

function add(lines: LogLine[]): void {
  const fresh = lines.filter((line) => !(Number(line.id) <= clearedUpTo));
  const byId = new Map([...logLines.peek(), ...fresh].map((line) => [line.id, line]));

  for (const line of fresh) newest = Math.max(newest, Number(line.id) || 0);
  logLines.value = [...byId.values()]
    .sort((a, b) => (a.timestamp < b.timestamp ? -1 : a.timestamp > b.timestamp ? 1 : 0))
    .slice(-MOST_LINES);
}

export function say(text: string, severity: LogLine["severity"] = "info"): void {
  add([{ id: `own-${++ownLines}`, timestamp: new Date().toISOString(), severity, text }]);
}

export function clearLog(): void {
  clearedUpTo = newest;
  logLines.value = [];
}

listen(["log"], (event) => {
  if (arriving.push(event as unknown as LogLine) > 1) return;
  setTimeout(() => {
    add(arriving);
    arriving = [];
  }, 150);
});

listen(["mission:erased"], ({ mission_id }) => {
  logLines.value = logLines.peek().filter((line) => line.mission_id !== mission_id);
});

/** What happened before this window opened, or while the socket was down. */
export const logHistory = new Resource(
  async () => {
    const from = engineUrl.peek();
    const { lines } = await api.get<{ lines: LogLine[] }>("/engine/log");
    if (from === engineUrl.peek()) add(lines);
    return true;
  },
  { on: [RESYNC] },
);

// Another engine's lines have the same ids, so each sign-in starts afresh.
effect(() => {
  if (!signedIn.value || !engineUrl.value) return;
  clearedUpTo = newest = 0;
  arriving = [];
  logLines.value = [];
  return logHistory.watch();
});
