/** The small pieces that pages are made of. */
import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { relative, words } from "../core/format";
import type { Resource } from "../core/resource";
import type { Page } from "../core/types";
import { Button } from "./Button";
import { Icon, type IconName } from "./Icon";

export type Tone = "plain" | "good" | "busy" | "warn" | "bad";
type Children = { children?: ComponentChildren };

export function Badge({
  tone = "plain",
  title,
  children,
}: Children & { tone?: Tone; title?: string }) {
  return (
    <span class={`badge tone-${tone}`} title={title}>
      {children}
    </span>
  );
}

const tones: Record<string, Tone> = {
  running: "busy",
  active: "busy",
  thinking: "busy",
  working: "busy",
  completed: "good",
  approved: "good",
  answered: "good",
  retry: "good",
  waiting: "warn",
  pending: "warn",
  suspended: "warn",
  budget_exceeded: "warn",
  degraded: "warn",
  expired: "warn",
  failed: "bad",
  rejected: "bad",
  fail: "bad",
};

export const toneOf = (status: string): Tone => tones[status] ?? "plain";

/** A light and a word, for an agent, run, mission or approval. */
export function StatusLight({ status }: { status: string }) {
  return (
    <span class={`status tone-${toneOf(status)}`}>
      <span class="light" />
      {status === "suspended" ? "Paused" : words(status)}
    </span>
  );
}

export function Notice({ tone = "plain", children }: Children & { tone?: Tone }) {
  return (
    <div class={`notice tone-${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon name={tone === "good" ? "check" : "alert"} />
      <div>{children}</div>
    </div>
  );
}

export function Empty({ icon, title, children }: Children & { icon?: IconName; title: string }) {
  return (
    <div class="empty">
      {icon && <Icon name={icon} />}
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Loading() {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

/** Draws a resource: its loading state, its error, or its data with any later error above. */
export function Await<T>({
  from,
  children,
}: {
  from: Resource<T>;
  children: (data: T) => ComponentChildren;
}) {
  const [data, error] = [from.data.value, from.error.value];
  return (
    <>
      {/* The header already says when the engine is away; what is on the page can stay. */}
      {error && (data === undefined || ![0, 503].includes(error.status)) && (
        <Notice tone="bad">
          {error.message} <Button onClick={from.refresh}>Try again</Button>
        </Notice>
      )}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

/** The top of a page. Its children are the page's actions. */
export function PageHead({
  title,
  about,
  children,
}: Children & { title: ComponentChildren; about?: ComponentChildren }) {
  return (
    <div class="page-head">
      <div>
        <h1>{title}</h1>
        {about && <p class="muted">{about}</p>}
      </div>
      <div class="row">{children}</div>
    </div>
  );
}

interface CardProps extends Children {
  title?: ComponentChildren;
  actions?: ComponentChildren;
  /** No padding: for a table or a canvas. */
  flush?: boolean;
}

export function Card({ title, actions, flush, children }: CardProps) {
  return (
    <section class="card">
      {title && (
        <div class="card-head">
          <h2>{title}</h2>
          <div class="row">{actions}</div>
        </div>
      )}
      <div class={flush ? "card-flush" : "card-body"}>{children}</div>
    </section>
  );
}

export function Stat({
  label,
  value,
  note,
}: {
  label: string;
  value: ComponentChildren;
  note?: ComponentChildren;
}) {
  return (
    <div class="stat">
      <span>{label}</span>
      <strong>{value}</strong>
      {note && <small>{note}</small>}
    </div>
  );
}

/** How much of a budget is gone. */
export function Meter({ used, of, label }: { used: number; of: number; label: string }) {
  const share = of > 0 ? Math.min(used / of, 1) : 1;
  return (
    <div
      class={`meter tone-${share >= 0.95 ? "bad" : share >= 0.75 ? "warn" : "good"}`}
      role="meter"
      aria-label={label}
      aria-valuenow={Math.round(share * 100)}
      aria-valuemin={0}
      aria-valuemax={100}
    >
      <span style={{ width: `${share * 100}%` }} />
    </div>
  );
}

/** Links to the sections of a page, each [address, label]. */
export function Sections({
  current,
  links,
}: {
  current: string;
  links: [string, ComponentChildren][];
}) {
  return (
    <nav class="sections" aria-label="Sections">
      {links.map(([to, label]) => (
        <a key={to} href={to} aria-current={to === current ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}

export function Pager({ of, onPage }: { of: Page<unknown>; onPage: (page: number) => void }) {
  if (of.total_pages <= 1) return null;
  return (
    <div class="pager">
      <span class="muted">
        Page {of.page} of {of.total_pages}
      </span>
      <Button disabled={of.page <= 1} onClick={() => onPage(of.page - 1)}>
        Previous
      </Button>
      <Button disabled={of.page >= of.total_pages} onClick={() => onPage(of.page + 1)}>
        Next
      </Button>
    </div>
  );
}

const now = signal(Date.now());
setInterval(() => (now.value = Date.now()), 20_000);

export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {relative(at, Math.max(now.value, Date.now()))}
    </time>
  );
}
