/** A mission's journal, folded into what each run did. The records are listed in lib/records.h.
 * Logs are changed in place: to be redrawn, read the `version` of the run or of the journal. */
import { batch, signal } from "@preact/signals";
import { api, path, query } from "../../core/api";
import { standingOf, type Page, type Status } from "../../core/types";
import type { CheckResult } from "../expect/expect";
import type { HandledFile } from "../proof/receipt";
import type { Encoded } from "./images";

type Handled = Pick<HandledFile, "path" | "action" | "vault">;

interface Prompt {
  system: string;
  task: string;
  tools: string[];
  images?: Encoded[];
  step_label?: string;
  /** The run stands for a plan of this kind, and asks no model. */
  conducts?: string;
  /** The run makes just this call, and asks no model. */
  only_call?: { name: string; arguments: unknown };
  /** What it was given of the conversation so far. */
  history?: { message: string; answer: string }[];
}

export interface Usage {
  /** Includes `cached` and `cache_write`. */
  input: number;
  /** Includes `reasoning`. */
  output: number;
  cached?: number;
  cache_write?: number;
  reasoning?: number;
  estimated?: boolean;
}

interface Decision {
  decision: string;
  by?: string;
  reason?: string;
}

/** What came of one stage's hooks. */
interface HookRun {
  stage: "pre-tool" | "post-tool";
  ran?: { hook: string; ms: number; failed: boolean }[];
  failed: boolean;
  text: string;
}

interface Reply {
  text: string;
  reasoning?: string;
  cut_off?: boolean;
}

interface Route {
  turn: number;
  attempt: number;
  slot?: number;
  provider: string;
  model: string;
  debugging?: boolean;
  /** A fork took it from an earlier mission. */
  inherited?: boolean;
}

/** Why a model call failed, and one of the others to say what comes next. */
export interface Failure {
  error: string;
  retry_ms?: number;
  learn?: object;
  overflow?: boolean;
  forget_reasoning?: boolean;
  fatal?: boolean;
}

export interface Compaction {
  limit?: string;
  before: number;
  after: number;
  cut: { turn: number; name: string; bytes: number; shown: number }[];
  /** These two are totals for the run. */
  history_dropped: number;
  turns_dropped: number;
}

type PauseRecord =
  | CheckResult
  | { kind: "interrupted" }
  | {
      kind: "forked";
      mission: string;
      run: number;
      prompt?: string;
      instruction?: string;
      withdrawn?: string[];
    }
  | { kind: "waiting"; why: string }
  | { kind: "too_long"; room: number; limit: string }
  | ({ kind: "compacted" } & Compaction);

/** A change in a step of a plan that the run owns. */
interface StepRecord {
  kind: "step";
  plan: number;
  step: string;
  status: string;
  run?: number;
  /** Why it did not run. */
  note?: string;
}

/** One try at a step, or the news that it had none. */
export type StepTry = StepRecord & { id: number };

type CallRecord = { call: number } & (
  | { kind: "tool_start"; standing?: string }
  | { kind: "approval_asked" | "hook_start" }
  | ({ kind: "hook_result" } & HookRun)
  | { kind: "tool_result"; text?: string; failed: boolean; image?: Encoded; files?: Handled[] }
  | { kind: "child_started"; run: number }
  | ({ kind: "approval_decided" } & Decision)
);

export type Entry = {
  id: number;
  run_id: number;
  parent_id: number | null;
  agent_name: string;
  at: string;
  usage?: Usage;
  /** In micro-dollars, on whichever record settles a model call. */
  cost?: number;
  notices?: string[];
} & (
  | CallRecord
  | StepRecord
  | ({ kind: "started" } & Prompt)
  | ({ kind: "model_call" } & Route)
  | ({ kind: "model_reply"; calls: { name: string; arguments: string }[] } & Reply)
  | ({ kind: "model_error" } & Failure)
  | PauseRecord
  | { kind: "finished"; status: Status; error?: string | null }
);

/** Text as the model writes it. It can overtake the journal's entries. */
export interface Delta {
  kind: "delta";
  run_id: number;
  turn: number;
  attempt: number;
  text: string;
}

/** Times are in milliseconds. There is no end while it goes on. */
export interface Span {
  start: number;
  end?: number;
  status: Status | "degraded";
}

export interface ToolCall extends Span {
  name: string;
  /** As the model wrote them, which may not be JSON. */
  arguments: string;
  result?: string;
  image?: Encoded;
  decisions: Decision[];
  /** Whether a standing approval covered it. */
  standing?: boolean;
  hooks: HookRun[];
  children: number[];
  /** Of the plan that it made. */
  tries: StepTry[];
}

/** One attempt at one turn, and the tools that its reply called. */
export interface ModelCall extends Span, Route {
  kind: "model";
  id: number;
  notices?: string[];
  reply?: Reply;
  failure?: Failure;
  usage?: Usage;
  costUsd?: number;
  tools: ToolCall[];
}

/** Something that came between model calls. It ends with the run's next record. */
export type Pause = PauseRecord & { id: number; start: number; end?: number; notices?: string[] };

export type Step = ModelCall | Pause;

export function parsedArguments(call: ToolCall): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(call.arguments);
    if (value && typeof value === "object" && !Array.isArray(value)) return { ...value };
  } catch {
    // The model was told so, and the call's result shows it.
  }
}

/** A call younger than this has seldom written anything. */
const FIRST_WORD_MS = 500;

type Attempt = Pick<ModelCall, "turn" | "attempt">;

const isSameAttempt = (a?: Attempt, b?: Attempt): boolean =>
  a !== undefined && a.turn === b?.turn && a.attempt === b.attempt;

function close(span: Span | undefined, status: Span["status"], at: number): void {
  if (span && span.end === undefined) Object.assign(span, { status, end: at });
}

export const awaitsAnswer = ({ name, status }: ToolCall): boolean =>
  name === "ask_operator" && status === "waiting";

const queued = (made: Pick<ToolCall, "name" | "arguments">, start: number): ToolCall => ({
  ...made,
  start,
  status: "queued",
  decisions: [],
  hooks: [],
  children: [],
  tries: [],
});

export class RunLog {
  readonly version = signal(0);
  private draft = signal<Delta | undefined>(undefined);
  readonly steps: Step[] = [];
  name = "";
  prompt?: Prompt;
  /** Absent until it has an entry. */
  span?: Span;
  latest?: ModelCall;
  onlyCall?: ToolCall;
  /** Of the plan that it was given. */
  readonly tries: StepTry[] = [];
  private missed?: Attempt;

  constructor(
    readonly id: number,
    private onFiles: (files: Handled[]) => void,
  ) {}

  /** The calls of its current turn. */
  get tools(): ToolCall[] {
    return this.onlyCall ? [this.onlyCall] : (this.latest?.tools ?? []);
  }

  /** What has been streamed of a call. */
  draftOf(call: Attempt | undefined): string {
    const draft = this.draft.value;
    return isSameAttempt(draft, call) ? draft!.text : "";
  }

  write(delta: Delta): void {
    const gap = isSameAttempt(this.missed, delta) ? "… " : "";
    this.missed = undefined;
    this.draft.value = { ...delta, text: this.draftOf(delta) + gap + delta.text };
  }

  /** Streamed text is not replayed, so a call under way may have written some that went unseen. */
  markGap(): void {
    const call = this.latest?.status === "running" ? this.latest : undefined;
    const hasSpoken = call && (this.draftOf(call) || Date.now() - call.start > FIRST_WORD_MS);
    this.missed = hasSpoken ? call : undefined;
  }

  apply(entry: Entry): void {
    const at = Date.parse(entry.at);
    const call = this.latest;
    const last = this.steps.at(-1);

    this.name ||= (entry.kind === "started" && entry.step_label) || entry.agent_name;
    this.span ??= { start: at, status: "running" };
    if (last && last.kind !== "model") last.end ??= at;
    if (call && entry.cost !== undefined) call.costUsd = entry.cost / 1e6;
    if (call && entry.usage) call.usage = entry.usage;

    switch (entry.kind) {
      case "started":
        this.prompt = entry;
        if (entry.only_call) {
          const { name, arguments: given } = entry.only_call;
          this.onlyCall = queued({ name, arguments: JSON.stringify(given) }, at);
        }
        break;
      case "model_call":
        this.latest = { ...entry, kind: "model", start: at, status: "running", tools: [] };
        this.steps.push(this.latest);
        break;
      case "model_reply":
        if (!call) break;
        close(call, "completed", at);
        call.reply = entry;
        call.tools = entry.calls.map((made) => queued(made, at));
        break;
      case "model_error":
        if (!call) break;
        close(call, "failed", at);
        call.failure = entry;
        break;
      case "interrupted":
      case "forked":
        close(call, "cancelled", at);
        this.steps.push({ ...entry, start: at });
        break;
      case "check_result":
      case "waiting":
      case "too_long":
        this.steps.push({ ...entry, start: at });
        break;
      case "compacted":
        // It says all that the too_long before it did.
        if (last?.kind === "too_long") this.steps.pop();
        this.steps.push({ ...(last?.kind === "too_long" && last), ...entry, start: at });
        break;
      case "step":
        this.applyToStep(entry);
        break;
      case "finished":
        close(this.span, standingOf(entry), at);
        for (const open of [call, ...this.tools]) close(open, "cancelled", at);
        break;
      default:
        this.applyToTool(entry, at);
    }
    this.version.value++;
  }

  private applyToStep(record: StepTry): void {
    const maker = this.tools.find(({ name, status }) => name === "plan" && status === "running");
    const { tries } = maker ?? this;
    const known = record.run && tries.find(({ run }) => run === record.run);

    if (known) known.status = record.status;
    else if (record.status !== "pending") tries.push({ ...record });
  }

  private applyToTool(record: CallRecord, at: number): void {
    const tool = this.tools[record.call];
    if (!tool) return;

    switch (record.kind) {
      case "tool_start":
        tool.status = "running";
        tool.standing = record.standing !== undefined;
        break;
      case "hook_start":
        if (tool.end === undefined) tool.status = "running";
        break;
      case "hook_result":
        tool.hooks.push(record);
        break;
      case "approval_asked":
        tool.status = "waiting";
        break;
      case "approval_decided":
        tool.decisions.push(record);
        break;
      case "child_started":
        tool.children.push(record.run);
        break;
      case "tool_result":
        tool.result = record.text;
        tool.image = record.image;
        close(tool, record.failed ? "failed" : "completed", at);
        this.onFiles(record.files ?? (record.failed ? [] : fileNamedBy(tool)));
    }
  }
}

/** For a result from before they listed their files. */
function fileNamedBy(tool: ToolCall): Handled[] {
  if (tool.name !== "write_file" && tool.name !== "delete_file") return [];
  const given = parsedArguments(tool);
  const parts = String(given?.filename ?? given?.path ?? "").split("/");
  const file = parts.filter((part) => part && part !== ".").join("/");
  return file ? [{ path: file, action: tool.name === "write_file" ? "written" : "deleted" }] : [];
}

export class Journal {
  /** The id of the latest entry. */
  readonly version = signal(0);
  /** The paths that it wrote and did not delete again. */
  readonly files = signal<string[]>([]);
  /** Each run's latest, and how many there have been. */
  readonly checks = new Map<number, CheckResult>();
  readonly checked = signal(0);
  root?: RunLog;
  private runs = new Map<number, RunLog>();

  constructor(readonly missionId: string) {}

  get ended(): boolean {
    return this.root?.span?.end !== undefined;
  }

  run(id: number): RunLog {
    let log = this.runs.get(id);
    if (!log) this.runs.set(id, (log = new RunLog(id, this.noteFiles)));
    return log;
  }

  /** An entry may come twice, by the stream and by catchUp. Neither skips any. */
  take(items: (Entry | Delta)[]): void {
    batch(() => {
      for (const item of items) {
        const run = this.run(item.run_id);
        if (item.kind === "delta") {
          run.write(item);
        } else if (item.id > this.version.peek()) {
          if (item.parent_id == null) this.root = run;
          run.apply(item);
          if (item.kind === "check_result") {
            this.checks.set(item.run_id, item);
            this.checked.value++;
          }
          this.version.value = item.id;
        }
      }
    });
  }

  /** Fetches the entries that it lacks. */
  async catchUp(): Promise<this> {
    for (let more = true; more;) {
      const wanted = query({ after: this.version.peek(), per_page: 100 });
      const page = await api.get<Page<Entry>>(path`/missions/${this.missionId}/journal` + wanted);
      this.take(page.data);
      more = page.total_pages > 1 && page.data.length > 0;
    }
    return this;
  }

  markGaps(): void {
    this.runs.forEach((log) => log.markGap());
  }

  private noteFiles = (files: Handled[]): void => {
    const changes = files.filter(({ action, vault }) => action !== "read" && !vault);
    if (changes.length === 0) return;
    const left = new Set(this.files.peek());
    for (const { path: file, action } of changes) {
      left.delete(file);
      if (action === "written") left.add(file);
    }
    this.files.value = [...left];
  };
}

/** A mission's page and the waterfall beside it share one journal. */
const recent = new Map<string, Journal>();
const MOST_KEPT = 4;

export function journalOf(missionId: string): Journal {
  const journal = recent.get(missionId) ?? new Journal(missionId);
  recent.delete(missionId);
  recent.set(missionId, journal);
  if (recent.size > MOST_KEPT) recent.delete(recent.keys().next().value!);
  return journal;
}
