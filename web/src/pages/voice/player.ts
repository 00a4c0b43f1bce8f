/** Plays PCM as it arrives, each frame straight after the last. */
import { signal } from "@preact/signals";
import { fromFrame } from "./pcm";

/** Absorbs the jitter of the first frames. */
const HEAD_START_SECS = 0.08;

export class Player {
  readonly playing = signal(false);
  private context?: AudioContext;
  private sources = new Set<AudioBufferSourceNode>();
  private nextAt = 0;
  private waiting: (() => void)[] = [];

  /** Call it from a click too: some browsers allow sound to start only then. */
  wake(): AudioContext {
    this.context ??= new AudioContext();
    void this.context.resume().catch(() => undefined);
    return this.context;
  }

  play(frame: ArrayBuffer, rate: number): void {
    const samples = fromFrame(frame);
    if (samples.length === 0) return;

    const context = this.wake();
    const buffer = context.createBuffer(1, samples.length, rate);
    buffer.copyToChannel(samples, 0);

    const source = new AudioBufferSourceNode(context, { buffer });
    if (this.nextAt < context.currentTime) this.nextAt = context.currentTime + HEAD_START_SECS;
    source.onended = () => this.sources.delete(source) && this.settle();
    source.connect(context.destination);
    source.start(this.nextAt);
    this.nextAt += buffer.duration;
    this.sources.add(source);
    this.playing.value = true;
  }

  private settle(): void {
    if (this.sources.size > 0) return;
    this.playing.value = false;
    this.waiting.splice(0).forEach((resolve) => resolve());
  }

  /** Resolves when nothing is left to play. */
  drained(): Promise<void> {
    return new Promise((resolve) => {
      this.waiting.push(resolve);
      this.settle();
    });
  }

  stop(): void {
    this.sources.forEach((source) => source.stop());
    this.sources.clear();
    this.nextAt = 0;
    this.settle();
  }

  close(): void {
    this.stop();
    void this.context?.close();
    this.context = undefined;
  }
}
