/** What GET /missions/{id}/receipt gives. */

export interface Item {
  tool: string;
  run_id: number;
  agent_id: string;
  entry: number;
  inherited?: boolean;
}

export interface HandledFile extends Item {
  path: string;
  action: "read" | "written" | "deleted";
  sha256?: string;
  bytes?: number;
  observed?: boolean;
  vault?: boolean;
  superseded?: boolean;
}

export interface Call extends Item {
  outcome: "succeeded" | "failed" | "refused" | "running" | "unknown";
  command?: string;
  language?: string;
  exit_status?: number;
  url?: string;
  query?: string;
  sha256?: string;
  summary?: string;
}

export interface Decision extends Item {
  summary: string;
  decision: string;
  by: string | null;
  reason?: string | null;
  standing?: boolean;
}

export interface Passage {
  source: string;
  kind: "file" | "page" | "search" | "memory" | "tool" | "task";
  place: string | null;
  sha256: string | null;
  mission_id: string;
  run_id: number;
  before: string;
  text: string;
  after: string;
}

export interface Citation {
  quote: string;
  source: string;
  /** The deliverable that it is in, if it is not in a result. */
  file: string | null;
  verified: boolean;
  status: "verified" | "misattributed" | "own_words" | "not_found" | "unread" | "unchecked";
  why: string;
  passage: Passage | null;
}

export interface Receipt {
  files: HandledFile[];
  commands: Call[];
  pages: Call[];
  actions: Call[];
  approvals: Decision[];
  citations: Citation[];
  flags: { kind: "unsaved_file" | "unverified_quote" | "not_json"; text: string }[];
  gaps: string[];
  cost_usd: number;
  tokens: number;
  model_calls: number;
  tool_calls: number;
}
