/** Talking in turns: each utterance is transcribed, becomes a mission, and its answer is spoken. */
import { computed, signal } from "@preact/signals";
import { isSilent, toWav } from "./pcm";
import { speak, toSay, transcribe, type Party, type Voices } from "./speech";
import { choices, ending, Talk, type Phase } from "./talk";
import { Utterance } from "./utterance";

export const SILENT = "none";

export class Turns extends Talk {
  /** The mission that is under way. */
  readonly running = signal<string | null>(null);
  readonly lastAnswer = signal("");
  private step = signal<"transcribing" | "working" | "speaking" | null>(null);
  private hearing = signal(false);
  private utterance = new Utterance();
  private turn = new AbortController();
  private follows?: string;

  readonly phase = computed(
    (): Phase =>
      this.step.value ??
      (!this.microphone.on.value ? "off" : this.hearing.value ? "hearing" : "listening"),
  );

  constructor(
    party: Party,
    private voices: () => Voices,
  ) {
    super(party);
  }

  async listen(): Promise<void> {
    this.problem.value = null;
    this.player.wake();
    await this.microphone.open().catch(this.complain);
  }

  /** What was being said is dropped. */
  pause(): void {
    this.microphone.close();
    this.takeUtterance();
  }

  private takeUtterance(): Int16Array[] {
    this.hearing.value = false;
    return this.utterance.take();
  }

  /** While it works it does not listen, nor while it speaks unless asked to: it might hear itself. */
  protected hear(piece: Int16Array): void {
    const step = this.step.value;
    if (step && !(step === "speaking" && choices.value.bargeIn)) return;

    this.utterance.add(piece);
    this.hearing.value = this.utterance.begun;
    if (this.utterance.begun) this.interrupt();
    if (this.utterance.ended) this.finishUtterance();
    else if (this.utterance.seconds > this.voices().most_seconds) {
      this.pause();
      this.complain(
        `That went on for over ${this.voices().most_seconds} seconds with no pause, so nothing was sent.`,
      );
    }
  }

  finishUtterance = (): void => this.send(toWav(this.takeUtterance()));

  /** Takes the place of whatever was being done. */
  private take(work: (stop: AbortSignal) => Promise<void>): void {
    this.turn.abort();
    const { signal: stop } = (this.turn = new AbortController());

    this.problem.value = null;
    this.takeUtterance();
    this.player.wake();
    void work(stop)
      .catch((error: unknown) => stop.aborted || this.complain(error))
      .then(() => stop.aborted || (this.step.value = null));
  }

  send(audio: Blob): void {
    this.take(async (stop) => {
      this.step.value = "transcribing";
      const asked = { ...this.party, engine: choices.value.hearWith };
      const text = await transcribe(audio, asked, this.voices(), stop);

      // A cloud may make up words for silence. Only now is the file known to be short enough to decode.
      if (!text || (audio instanceof File && (await isSilent(audio))))
        throw new Error("No words were heard, so no mission was started.");
      stop.throwIfAborted();
      if (choices.value.review) this.keep(text);
      else await this.ask(text, stop);
    });
  }

  private keep(text: string): void {
    this.draft.value = `${this.draft.value} ${text}`.trim();
  }

  say(text: string): void {
    this.take((stop) => this.ask(text, stop));
  }

  private async ask(text: string, stop: AbortSignal): Promise<void> {
    this.step.value = "working";
    const id = await this.start(text, this.follows).catch((error: unknown) => {
      this.keep(text);
      throw error;
    });

    this.running.value = id;
    const mission = await ending(id, stop).finally(() => (this.running.value = null));
    this.follows = id;
    if (mission.status === "cancelled") return;
    this.lastAnswer.value =
      mission.status === "completed"
        ? (mission.result ?? "")
        : "The mission did not finish. The reason is on the screen.";
    await this.answer(stop);
  }

  private async answer(stop: AbortSignal): Promise<void> {
    const { speakWith } = choices.value;
    const text = toSay(this.lastAnswer.value.trim(), this.voices().most_characters);
    if (speakWith === SILENT || !text) return;

    const asked = { ...this.party, text, engine: speakWith || undefined };
    this.step.value = "speaking";
    await speak(asked, this.player, stop);
  }

  repeat = (): void => this.take((stop) => this.answer(stop));

  interrupt(): void {
    if (this.step.value !== "speaking") return;
    this.turn.abort();
    this.step.value = null;
  }

  close(): void {
    this.turn.abort();
    super.close();
  }
}
