/** Holds the one WebSocket, and copies what it hears to every window. */
import type { LiveEvent } from "./types";

export type LinkState = "connecting" | "online" | "offline";

export type ToHub = { url: string; token: string } | "bye";
export type FromHub = { state: LinkState } | { events: LiveEvent[] } | { pulse: ArrayBuffer };

const PULSE_TAG = 2;
const BATCH_MS = 50;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5000;

/** The pulse comes ten times a second, so a silence this long is a dead connection. */
const SILENCE_MS = 8000;

export class Hub {
  private ports = new Set<MessagePort>();
  private target = { url: "", token: "" };
  private socket?: WebSocket;
  private state: LinkState = "connecting";
  private batch: LiveEvent[] = [];
  private retryMs = FIRST_RETRY_MS;
  private timer?: ReturnType<typeof setTimeout>;

  attach(port: MessagePort): void {
    port.onmessage = ({ data }: MessageEvent<ToHub>) => {
      if (data === "bye") return void this.ports.delete(port);
      this.ports.add(port);
      if (data.url === this.target.url && data.token === this.target.token)
        return port.postMessage({ state: this.state });
      this.target = data;
      this.retryMs = FIRST_RETRY_MS;
      this.setState("connecting");
      this.connect();
    };
  }

  private tell(message: FromHub): void {
    for (const port of this.ports) port.postMessage(message);
  }

  private setState(state: LinkState): void {
    this.state = state;
    this.tell({ state });
  }

  private later(action: () => void, ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, ms);
  }

  private hangUp(): void {
    clearTimeout(this.timer);
    if (this.socket) this.socket.onmessage = this.socket.onclose = null;
    this.socket?.close();
  }

  private retry = (): void => {
    this.hangUp();
    this.setState("offline");
    this.later(() => this.connect(), this.retryMs);
    this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
  };

  private connect(): void {
    const { url, token } = this.target;
    this.hangUp();
    if (!token) return;
    try {
      const address = `${url.replace(/^http/, "ws")}/v1/engine/ws`;
      this.socket = new WebSocket(address, [`bearer.${token}`, "tadpole-pulse-v1"]);
    } catch {
      return this.setState("offline");
    }
    this.socket.binaryType = "arraybuffer";
    this.socket.onclose = this.retry;
    this.socket.onmessage = ({ data }) => this.hear(data as string | ArrayBuffer);
    this.later(this.retry, SILENCE_MS);
  }

  private hear(frame: string | ArrayBuffer): void {
    if (typeof frame !== "string") {
      this.later(this.retry, SILENCE_MS);
      // Not at the opening: until the first pulse, the engine may not know to send events.
      if (this.state !== "online") this.setState("online");
      this.retryMs = FIRST_RETRY_MS;
      if (new Uint8Array(frame)[0] === PULSE_TAG) this.tell({ pulse: frame });
    } else if (this.batch.push(JSON.parse(frame) as LiveEvent) === 1) {
      setTimeout(() => this.tell({ events: this.batch.splice(0) }), BATCH_MS);
    }
  }
}
