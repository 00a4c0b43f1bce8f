/** Talking both ways at once, through /v1/engine/live-voice. */
import { computed, signal } from "@preact/signals";
import { asApiError, fetchRaw, query } from "../../core/api";
import { confirm } from "../../ui/Dialog";
import { toFrame } from "./pcm";
import { openSocket } from "./speech";
import { choices, ending, Talk, type Line, type Phase } from "./talk";

interface Frame {
  type: string;
  text: string;
  id: string;
  output_rate: number;
  cost_usd: number;
  reason: string;
  error: string | null;
}

const ENDINGS: Record<string, string> = {
  idle: "The session ended after ten minutes of silence.",
  time_limit: "The session ended at its limit of an hour.",
};
const LOST = "The connection to the engine was lost. Start again.";

/** The engine uses the first 8 KiB of a result, and takes no frame over 64 KiB. */
const MOST_RESULT = 8192;
/** Four seconds of speech. Sent later, it would only confuse the talk. */
const MOST_UNSENT_BYTES = 128_000;

export class Live extends Talk {
  readonly cost = signal<number | null>(null);
  private state = signal<"off" | "connecting" | "ready">("off");
  private socket?: WebSocket;
  private session = new AbortController();
  private rate = 0;
  private hushed = false;
  private answering = false;
  /** The places in the transcript of the lines that are still growing. */
  private growing: Partial<Record<Line["who"], number>> = {};

  readonly phase = computed((): Phase => {
    if (this.player.playing.value) return "speaking";
    if (this.state.value !== "ready") return this.state.value;
    return this.microphone.on.value ? "listening" : "muted";
  });
  readonly isOpen = computed(() => this.state.value !== "off");

  async listen(): Promise<void> {
    this.problem.value = null;
    this.player.wake();
    if ((await this.microphone.open().catch(this.complain)) && !this.socket) this.connect();
  }

  pause(): void {
    if (this.microphone.on.value) this.tell({ type: "pause" });
    this.microphone.close();
  }

  private connect(): void {
    const asked = { ...this.party, model: choices.value.liveModel, tasks: "true" };
    const route = `/engine/live-voice${query(asked)}`;
    const socket = (this.socket = openSocket(route));
    let opened = false;

    this.session = new AbortController();
    this.state.value = "connecting";
    this.cost.value = null;
    socket.onopen = () => (opened = true);
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      if (typeof data === "string") return this.take(JSON.parse(data) as Frame);
      this.answering = true;
      if (!this.hushed) this.player.play(data, this.rate);
    };
    socket.onclose = async () => {
      this.disconnect();
      // A browser hides why a handshake failed. With nothing else wrong, asking plainly gives 400.
      const error = opened ? null : await fetchRaw(route).then(() => null, asApiError);
      this.complain(error && error.status !== 400 ? error : LOST);
    };
  }

  /** What has come of an answer is still played. */
  private disconnect(): void {
    if (this.socket) this.socket.onclose = this.socket.onmessage = null;
    this.socket?.close();
    this.socket = undefined;
    this.session.abort();
    this.microphone.close();
    this.state.value = "off";
    this.endTurn();
  }

  private tell(frame: object): void {
    if (this.state.value === "ready") this.socket?.send(JSON.stringify(frame));
  }

  protected hear(piece: Int16Array): void {
    if (this.state.value === "ready" && this.socket!.bufferedAmount < MOST_UNSENT_BYTES)
      this.socket!.send(toFrame(piece));
  }

  private write(who: Line["who"], text: string, cut = false): void {
    const entries = [...this.entries.value];
    const at = (this.growing[who] ??= entries.length);
    entries[at] = { who, text: ((entries[at] as Line | undefined)?.text ?? "") + text, cut };
    this.entries.value = entries;
  }

  private endTurn(): void {
    this.growing = {};
    this.hushed = this.answering = false;
  }

  private cutShort(): void {
    this.player.stop();
    if (this.growing.agent !== undefined) this.write("agent", "", true);
  }

  private take(frame: Frame): void {
    switch (frame.type) {
      case "ready":
        this.rate = frame.output_rate;
        this.state.value = "ready";
        return;
      case "heard":
        return this.write("you", frame.text);
      case "said":
        return this.hushed ? undefined : this.write("agent", frame.text);
      case "interrupted":
        this.cutShort();
        return this.endTurn();
      case "turn_end":
        // One follows an interruption too, while the person is still speaking.
        return this.answering || "agent" in this.growing ? this.endTurn() : undefined;
      case "task":
        this.endTurn();
        return void this.work(frame);
      case "usage":
        return void (this.cost.value = frame.cost_usd);
      case "ignored":
        return this.complain(frame.error);
      case "ended":
        this.cost.value = frame.cost_usd;
        this.problem.value = frame.error ?? ENDINGS[frame.reason] ?? this.problem.value;
        return this.disconnect();
    }
  }

  private async outcomeOf(task: string, stop: AbortSignal): Promise<string> {
    const question = { title: "Start this mission?", text: task, action: "Start mission" };
    if (choices.value.review && !(await confirm(question))) return "The person did not allow it.";

    const mission = await ending(await this.start(task), stop);
    return mission.status === "completed"
      ? (mission.result ?? "")
      : `The mission did not finish: ${mission.error}`;
  }

  private async work({ id, text }: Frame): Promise<void> {
    const stop = this.session.signal;
    const result = await this.outcomeOf(text, stop).catch((error: unknown) => {
      if (!stop.aborted) this.complain(error);
      return `It could not be done: ${asApiError(error).message}`;
    });
    const whole = Array.from(result).slice(0, MOST_RESULT).join("");
    if (!stop.aborted) this.tell({ type: "result", id, text: whole });
  }

  say(text: string): void {
    this.interrupt();
    this.entries.value = [...this.entries.value, { who: "you", text }];
    this.tell({ type: "text", text });
  }

  interrupt(): void {
    this.cutShort();
    this.hushed = this.answering;
    if (this.hushed) this.tell({ type: "interrupt" });
  }

  /** The engine answers with what it cost. */
  end = (): void => {
    this.interrupt();
    this.microphone.close();
    if (this.state.value === "ready") this.tell({ type: "end" });
    else this.disconnect();
  };

  close(): void {
    this.disconnect();
    super.close();
  }
}
