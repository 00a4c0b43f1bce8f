/** This window's end of the shared socket. */
import { decode } from "@msgpack/msgpack";
import { batch, computed, effect, signal } from "@preact/signals";
import { fetchRaw, refusedToken } from "./api";
import { Hub, type FromHub, type LinkState, type ToHub } from "./hub";
import { connection, engineUrl } from "./settings";
import type { LiveEvent, Pulse } from "./types";

export const link = signal<LinkState>("connecting");

export const signedIn = computed(
  () => connection.value.token !== "" && connection.value.token !== refusedToken.value,
);

const frame = signal<ArrayBuffer | null>(null);

/** A pulse begins with its tag and its time. */
const PULSE_HEAD_BYTES = 21;

/** Most pulses repeat the last, and reading a large one takes a good part of a frame. */
function isNews(next: ArrayBuffer): boolean {
  const last = frame.peek();
  if (last?.byteLength !== next.byteLength) return true;
  const [before, now] = [new Uint8Array(last), new Uint8Array(next)];
  for (let at = PULSE_HEAD_BYTES; at < now.length; at++) if (before[at] !== now[at]) return true;
  return false;
}

/** The latest pulse that told anything new. It is decoded only if something reads it. */
export const pulse = computed(
  () => frame.value && (decode(new Uint8Array(frame.value, 1)) as Pulse),
);

/** Sent to listeners each time the socket comes up: anything may have been missed. */
export const RESYNC = "resync";

type Listener = (event: LiveEvent) => void;
const listeners = new Map<string, Set<Listener>>();

/** Listens for events of these types. Returns the function that stops it. */
export function listen(types: readonly string[], listener: Listener): () => void {
  for (const type of types) listeners.set(type, (listeners.get(type) ?? new Set()).add(listener));
  return () => types.forEach((type) => listeners.get(type)?.delete(listener));
}

/** Delivers an event in this window, as if the engine had sent it. */
export function emit(event: LiveEvent): void {
  listeners.get(event.type)?.forEach((listener) => listener(event));
}

function openPort(): MessagePort {
  if (typeof SharedWorker !== "undefined")
    return new SharedWorker("/socket.js", { type: "module" }).port;

  // Some phones' browsers have no shared workers. There each window has a socket of its own.
  const { port1, port2 } = new MessageChannel();
  new Hub().attach(port1);
  return port2;
}

const port = openPort();
const tell = (message: ToHub) => port.postMessage(message);
const aim = () =>
  tell({ url: engineUrl.value, token: signedIn.value ? connection.value.token : "" });

/** A socket does not say why it failed. A request does, and sets refusedToken if that is why. */
function checkToken(): void {
  if (signedIn.peek()) fetchRaw("/tools", { method: "HEAD" }).catch(() => undefined);
}

port.onmessage = ({ data }: MessageEvent<FromHub>) => {
  if ("events" in data) {
    batch(() => data.events.forEach(emit));
  } else if ("pulse" in data) {
    if (isNews(data.pulse)) frame.value = data.pulse;
  } else {
    link.value = data.state;
    if (data.state === "online") emit({ type: RESYNC });
    else frame.value = null;
    if (data.state === "offline") checkToken();
  }
};
effect(aim);
addEventListener("pagehide", () => tell("bye"));
addEventListener("pageshow", (event) => event.persisted && aim());
