/** Follows a mission's server-sent events. EventSource cannot send the token, so this uses fetch. */
import { fetchRaw, path } from "../../core/api";
import type { Delta, Entry, Journal } from "./journal";

type Item = Entry | Delta | { kind: "mission" };

/** Text is drawn at most this often, however fast it comes. */
const DRAW_MS = 60;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 5000;

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Returns true at the mission's end, and false if the stream broke off before it. */
async function read(response: Response, journal: Journal, signal: AbortSignal): Promise<boolean> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  const waiting: (Entry | Delta)[] = [];
  const draw = () => journal.take(waiting.splice(0));
  let rest = "";

  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      if (signal.aborted) break;
      const lines = chunk.value.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop()!;
      for (const line of lines.filter((line) => line.startsWith("data:"))) {
        const item = JSON.parse(line.slice("data:".length)) as Item;
        if (item.kind === "mission") return true;
        if (waiting.push(item) === 1) setTimeout(draw, DRAW_MS);
      }
    }
    return false;
  } finally {
    draw();
  }
}

/** Feeds the journal until the mission ends or `signal` aborts, resuming after any break. */
export async function follow(journal: Journal, signal: AbortSignal): Promise<void> {
  let retryMs = FIRST_RETRY_MS;

  while (!signal.aborted) {
    try {
      await journal.catchUp();
      journal.markGaps();
      const headers = { "Last-Event-ID": `${journal.version.peek()}` };
      const route = path`/missions/${journal.missionId}/events`;
      const response = await fetchRaw(route, { headers, signal });
      retryMs = FIRST_RETRY_MS;
      if (await read(response, journal, signal)) return;
    } catch {
      // The header says that the engine is away, and the mission's own fetch reports the rest.
    }
    await pause(retryMs);
    retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
  }
}
