/** The engine's routes for speech. */
import { api, ApiError, fetchRaw, query } from "../../core/api";
import { agents, CHANGED } from "../../core/engine";
import { bytes } from "../../core/format";
import { useResource, type Resource } from "../../core/resource";
import { connection, engineUrl } from "../../core/settings";
import type { Player } from "./player";

export const LIVE = "gemini-live";
export const BROWSER = "browser";

export interface SpeechEngine {
  id: string;
  name: string;
  local: boolean;
  ready: boolean;
  problem: string | null;
  voices?: string[];
}

export interface Voices {
  transcribe: { default: string | null; engines: SpeechEngine[] };
  speak: { default: string; engines: SpeechEngine[] };
  install: string;
  most_seconds: number;
  most_bytes: number;
  most_characters: number;
}

/** Who speaks or pays, and whose privacy applies. */
export type Party = { agent_id: string; cluster_id?: string };

/** No event says that an engine was installed. */
const RECHECK_MS = 10_000;

/** What is ready, which depends on the party's cluster. */
export const useVoices = (party?: Party): Resource<Voices> =>
  useResource(
    () => api.get<Voices>(`/engine/voices${query({ ...party })}`),
    [party?.agent_id, party?.cluster_id],
    { on: [CHANGED], every: RECHECK_MS },
  );

/** `route` is below /v1. */
export function openSocket(route: string): WebSocket {
  const address = `${engineUrl.peek().replace(/^http/, "ws")}/v1${route}`;
  const socket = new WebSocket(address, [`bearer.${connection.peek().token}`]);
  socket.binaryType = "arraybuffer";
  return socket;
}

export async function transcribe(
  audio: Blob,
  asked: Party & { engine: string },
  voices: Voices,
  signal: AbortSignal,
): Promise<string> {
  if (audio.size > voices.most_bytes)
    throw new ApiError(
      `The recording is ${bytes(audio.size)}, and the limit is ${bytes(voices.most_bytes)}.`,
    );

  const body = new FormData();
  body.set("file", audio, audio instanceof File ? audio.name : "speech.wav");
  const route = `/engine/transcribe${query({ ...asked })}`;
  const response = await fetchRaw(route, { method: "POST", body, signal });
  return ((await response.json()) as { text: string }).text.trim();
}

const MORE = " The rest is on the screen.";

/** An answer, within the engine's limit. */
export function toSay(text: string, most: number): string {
  if (text.length <= most) return text;

  const head = text.slice(0, most - MORE.length).replace(/[\ud800-\udbff]$/, "");
  const end = Math.max(head.lastIndexOf(". "), head.lastIndexOf("\n"));
  return (end > 0 ? head.slice(0, end + 1) : head) + MORE;
}

/** The engine does the like for its own voices. */
const withoutMarks = (markdown: string): string =>
  markdown
    .replace(/^```[^]*?^```/gm, "")
    .replace(/!?\[([^\][]*)\]\([^()]*\)/g, "$1")
    .replace(/[*`#|]|-{3,}/g, " ");

/** Chromium lists its voices only some time after it is first asked. */
async function browserVoices(): Promise<SpeechSynthesisVoice[]> {
  if (!("speechSynthesis" in window)) return [];
  if (speechSynthesis.getVoices().length === 0)
    await new Promise((resolve) => {
      speechSynthesis.addEventListener("voiceschanged", resolve, { once: true });
      setTimeout(resolve, 1000);
    });
  return speechSynthesis.getVoices();
}

/** A browser's other voices would send the text to its maker, past privacy mode. */
async function speakInBrowser(text: string, name: string | null | undefined, signal: AbortSignal) {
  const own = (await browserVoices()).filter((voice) => voice.localService);
  const voice =
    own.find((one) => one.name === name) ??
    own.find((one) => one.default) ??
    own.find((one) => one.lang.startsWith(navigator.language.slice(0, 2))) ??
    own[0];
  if (!voice)
    throw new ApiError(
      "This browser has no voice of its own. Install Piper, or choose another under “Speak with”.",
    );
  if (signal.aborted) return;

  await new Promise((resolve) => {
    const utterance = Object.assign(new SpeechSynthesisUtterance(withoutMarks(text)), { voice });
    utterance.onend = utterance.onerror = resolve;
    signal.addEventListener("abort", () => resolve(speechSynthesis.cancel()));
    speechSynthesis.speak(utterance);
  });
}

type Frame = { type: string; sample_rate?: number; detail?: string };

function stream(path: string, player: Player, signal: AbortSignal): Promise<void> {
  const socket = openSocket(path.replace(/^\/v1/, ""));
  let rate = 0;

  return new Promise<void>((resolve, reject) => {
    signal.addEventListener("abort", () => resolve());
    socket.onclose = () => reject(new ApiError("The speech broke off: the connection was lost."));
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      if (signal.aborted) return;
      if (typeof data !== "string") return player.play(data, rate);
      const frame = JSON.parse(data) as Frame;
      rate = frame.sample_rate ?? rate;
      if (frame.type === "speech:end") resolve();
      if (frame.type === "speech:error") reject(new ApiError(frame.detail ?? "Speech failed."));
    };
  }).finally(() => socket.close());
}

/** Resolves once all of it has been heard, or `signal` aborts. */
export async function speak(
  asked: Party & { text: string; engine?: string; voice?: string },
  player: Player,
  signal: AbortSignal,
): Promise<void> {
  const reply =
    asked.engine === BROWSER
      ? {}
      : await api.post<{ socket?: string }>("/engine/speak", { ...asked, to: "socket" });

  if (signal.aborted) return;
  if (!reply.socket) {
    const agent = agents.data.peek()?.find(({ id }) => id === asked.agent_id);
    return speakInBrowser(asked.text, asked.voice ?? agent?.voiceId, signal);
  }
  signal.addEventListener("abort", () => player.stop());
  try {
    await stream(reply.socket, player, signal);
  } finally {
    if (!signal.aborted) await player.drained();
  }
}
