/** Finds where an utterance begins and ends, by loudness above the room's own. Whether it is speech
 * is for the engine to say. */
import { loudness, PIECE_MS } from "./pcm";

const pieces = (ms: number) => ms / PIECE_MS;
const ONSET = pieces(200);
const LEAD_IN = pieces(600);
const PAUSE = pieces(1200);
const ROOM = pieces(5000);
const LEAST_LOUDNESS = 0.008;
const OVER_THE_ROOM = 3;

export class Utterance {
  begun = false;
  private kept: Int16Array[] = [];
  private recent: number[] = [];
  private loud = 0;
  private quiet = 0;

  get seconds(): number {
    return (this.kept.length * PIECE_MS) / 1000;
  }

  get ended(): boolean {
    return this.begun && this.quiet >= PAUSE;
  }

  /** Speech has gaps, so the quietest recent moment is the room. */
  private isLoud(piece: Int16Array): boolean {
    const level = loudness(piece);
    const room = this.recent.length < ROOM ? 0 : Math.min(...this.recent);
    this.recent = [...this.recent.slice(1 - ROOM), level];
    return level > Math.max(LEAST_LOUDNESS, room * OVER_THE_ROOM);
  }

  add(piece: Int16Array): void {
    const isLoud = this.isLoud(piece);
    this.loud = isLoud ? this.loud + 1 : Math.max(0, this.loud - 1);
    this.quiet = isLoud ? 0 : this.quiet + 1;
    this.begun ||= this.loud >= ONSET;
    this.kept.push(piece);
    if (!this.begun) this.kept = this.kept.slice(-LEAD_IN);
  }

  /** What it has, after which it waits for the next. */
  take(): Int16Array[] {
    this.begun = false;
    this.loud = this.quiet = 0;
    return this.kept.splice(0);
  }
}
