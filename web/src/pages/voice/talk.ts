/** What the two ways of talking share: the transcript, the devices, and starting missions. */
import { effect, signal, type ReadonlySignal } from "@preact/signals";
import { api, asApiError, path } from "../../core/api";
import { Attempts } from "../../core/attempts";
import { type Started } from "../../core/engine";
import { Resource } from "../../core/resource";
import { stored } from "../../core/stored";
import { hasEnded, type Mission } from "../../core/types";
import { toastWarnings } from "../../ui/toast";
import { Microphone } from "./microphone";
import { Player } from "./player";
import type { Party } from "./speech";

/** This browser's choices. An empty engine is the engine's default, or the agent's own. */
export const choices = stored("voice", {
  target: "",
  hearWith: "",
  speakWith: "",
  liveModel: "",
  review: false,
  bargeIn: false,
});

export const choose = (changes: Partial<typeof choices.value>): void =>
  void (choices.value = { ...choices.value, ...changes });

export type Line = { who: "you" | "agent"; text: string; cut?: boolean };
export type Entry = Line | { mission: Mission };

export type Phase =
  | "off"
  | "connecting"
  | "listening"
  | "hearing"
  | "muted"
  | "transcribing"
  | "working"
  | "speaking";

const RECHECK_MS = 3000;

/** The mission once it has ended. It rejects only if the mission is gone, or `stop` aborts. */
export function ending(id: string, stop: AbortSignal): Promise<Mission> {
  const resource = new Resource(() => api.get<Mission>(path`/missions/${id}`), {
    on: ["mission:finished"],
    when: (event) => event.mission_id === id,
    every: RECHECK_MS,
  });
  const undo = [resource.watch()];

  return new Promise<Mission>((resolve, reject) => {
    if (stop.aborted) reject(stop.reason);
    stop.addEventListener("abort", () => reject(stop.reason));
    undo.push(
      effect(() => {
        const [mission, error] = [resource.data.value, resource.error.value];
        if (mission && hasEnded(mission.status)) resolve(mission);
        else if (error && [403, 404, 410].includes(error.status)) reject(error);
      }),
    );
  }).finally(() => undo.forEach((step) => step()));
}

export abstract class Talk {
  readonly entries = signal<Entry[]>([]);
  readonly problem = signal<string | null>(null);
  /** Words that wait to be sent: typed, to be checked, or refused. */
  readonly draft = signal("");
  readonly player = new Player();
  readonly microphone = new Microphone(
    (piece) => this.hear(piece),
    (why) => {
      this.pause();
      this.complain(why);
    },
  );
  private attempts = new Attempts();

  abstract readonly phase: ReadonlySignal<Phase>;

  constructor(readonly party: Party) {}

  protected abstract hear(piece: Int16Array): void;
  /** Switches the microphone on, and off. */
  abstract listen(): Promise<void>;
  abstract pause(): void;
  abstract say(text: string): void;
  abstract interrupt(): void;

  /** Missions that it started carry on. */
  close(): void {
    this.microphone.close();
    this.player.close();
  }

  protected complain = (error: unknown): void => {
    this.problem.value = asApiError(error).message;
  };

  protected async start(message: string, follows?: string): Promise<string> {
    const task = { message, follows, cluster_id: this.party.cluster_id };
    const reply = await this.attempts.post<Started>(
      path`/agents/${this.party.agent_id}/tasks`,
      task,
    );
    const mission = await api.get<Mission>(path`/missions/${reply.mission_id}`);

    this.attempts.settle();
    toastWarnings(reply);
    this.entries.value = [...this.entries.value, { mission }];
    return mission.id;
  }
}
