/** The microphone, and what to tell a person when it cannot be had. */
import { signal } from "@preact/signals";
import { loudness } from "./pcm";

const INSECURE =
  "Browsers give the microphone only to pages at https:// or localhost. Open the dashboard that way, or upload a recording.";
const BUSY = "The microphone cannot be started. Close other programs that use it, and try again.";
const REFUSALS: Record<string, string> = {
  NotAllowedError:
    "The microphone is blocked for this page. Allow it in the browser's site settings, or upload a recording.",
  NotFoundError: "No microphone was found. Plug one in, or upload a recording.",
  NotReadableError: BUSY,
  AbortError: BUSY,
};

export class Microphone {
  readonly on = signal(false);
  /** From 0 to 1, as heard: a quiet room is near 0. */
  readonly level = signal(0);
  private release?: () => void;
  private attempt = 0;

  constructor(
    private onSound: (piece: Int16Array) => void,
    private onLost: (why: string) => void,
  ) {}

  /** False if it was closed while the browser was asking. Rejects with a sentence for a person. */
  async open(): Promise<boolean> {
    if (!navigator.mediaDevices?.getUserMedia) throw new Error(INSECURE);
    this.close();

    const mine = this.attempt;
    const context = new AudioContext();
    let stream: MediaStream | undefined;
    const release = () => {
      stream?.getTracks().forEach((track) => track.stop());
      void context.close();
    };
    try {
      await context.audioWorklet.addModule("/capture.js");
      stream = await navigator.mediaDevices.getUserMedia({
        audio: { channelCount: 1, echoCancellation: true, noiseSuppression: true },
      });
    } catch (error) {
      release();
      const { name, message } = error as Error;
      throw new Error(REFUSALS[name] ?? `The microphone cannot be used here: ${message}`);
    }
    if (mine !== this.attempt) {
      release();
      return false;
    }
    this.release = release;
    this.listen(context, stream, mine);
    return true;
  }

  private listen(context: AudioContext, stream: MediaStream, attempt: number): void {
    const capture = new AudioWorkletNode(context, "capture", {
      channelCount: 1,
      channelCountMode: "explicit",
    });

    capture.port.onmessage = ({ data }: MessageEvent<Int16Array>) => {
      if (attempt !== this.attempt) return;
      this.level.value = Math.min(1, 2 * Math.sqrt(loudness(data)));
      this.onSound(data);
    };
    for (const track of stream.getTracks())
      track.onended = () => {
        this.close();
        this.onLost("The microphone was unplugged, or its permission was withdrawn.");
      };
    // Its output is silence, but some browsers run only what leads to the speakers.
    context.createMediaStreamSource(stream).connect(capture).connect(context.destination);
    this.on.value = true;
  }

  close(): void {
    this.attempt++;
    this.release?.();
    this.release = undefined;
    this.on.value = false;
    this.level.value = 0;
  }
}
