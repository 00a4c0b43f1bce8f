/** An audio worklet: turns the microphone's sound, at any rate, into 50 ms pieces of 16 kHz PCM.
 * It is bundled on its own, as /capture.js. */
import { INPUT_RATE, PIECE_MS } from "./pcm";

declare const sampleRate: number;
declare function registerProcessor(name: string, processor: unknown): void;
declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}

const PIECE = (INPUT_RATE * PIECE_MS) / 1000;

class Capture extends AudioWorkletProcessor {
  private piece = new Int16Array(PIECE);
  private filled = 0;
  private sum = 0;
  /** How much of the next output sample has been gathered, from 0 to 1. */
  private gathered = 0;

  private put(level: number): void {
    this.piece[this.filled++] = Math.max(-1, Math.min(1, level)) * 0x7fff;
    if (this.filled < PIECE) return;
    this.port.postMessage(this.piece);
    this.filled = 0;
  }

  /** Each output sample is the mean of the input over its span, which also filters it. */
  process(inputs: Float32Array[][]): boolean {
    for (const level of inputs[0]?.[0] ?? []) {
      let span = INPUT_RATE / sampleRate;
      while (this.gathered + span >= 1) {
        const part = 1 - this.gathered;
        this.put(this.sum + level * part);
        span -= part;
        this.sum = this.gathered = 0;
      }
      this.sum += level * span;
      this.gathered += span;
    }
    return true;
  }
}

registerProcessor("capture", Capture);
