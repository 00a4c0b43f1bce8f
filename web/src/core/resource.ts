/** Something fetched from the engine and kept fresh, so that components only draw. */
import { batch, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext, useEffect, useMemo } from "preact/hooks";
import { asApiError, type ApiError } from "./api";
import { listen, RESYNC } from "./live";
import type { LiveEvent } from "./types";

export interface Freshness {
  /** Events after which to fetch again. A reconnection always counts. */
  on?: readonly string[];
  /** Narrows those events. */
  when?: (event: LiveEvent) => boolean;
  /** Also fetch this often, in milliseconds. */
  every?: number;
}

/** However many events come, a resource is fetched at most this often. */
const CALM_MS = 400;

export class Resource<T> {
  /** The last good value. It stays while a later fetch is under way or has failed. */
  readonly data = signal<T | undefined>(undefined);
  readonly error = signal<ApiError | undefined>(undefined);
  private latest = 0;
  private timer?: ReturnType<typeof setTimeout>;
  private busy = false;
  private stale = false;

  constructor(
    private load: (previous: T | undefined) => Promise<T>,
    private freshness: Freshness = {},
  ) {}

  /** Fetches now. It never rejects: see `error`. */
  refresh = async (): Promise<void> => {
    const mine = ++this.latest;
    this.busy = true;
    this.stale = false;
    clearTimeout(this.timer);
    const [data, error] = await this.load(this.data.peek()).then(
      (value) => [value, undefined] as const,
      (failure: unknown) => [this.data.peek(), asApiError(failure)] as const,
    );
    if (mine !== this.latest) return;
    batch(() => {
      this.data.value = data;
      this.error.value = error;
    });
    this.timer = setTimeout(() => {
      this.busy = false;
      if (this.stale) void this.refresh();
    }, CALM_MS);
  };

  /** Fetches as soon as that is polite. */
  invalidate = (): void => {
    if (this.busy) this.stale = true;
    else void this.refresh();
  };

  /** Fetches, and keeps it fresh until the returned function is called. */
  watch(): () => void {
    const { on = [], when, every } = this.freshness;
    const stopListening = listen([RESYNC, ...on], (event) => {
      if (event.type === RESYNC || !when || when(event)) this.invalidate();
    });
    const ticker = every && setInterval(() => document.hidden || this.invalidate(), every);
    void this.refresh();
    return () => {
      this.stale = false;
      stopListening();
      clearInterval(ticker);
    };
  }
}

/** False inside a tab that is kept but not shown. */
export const Shown = createContext(true);

/** A resource of a component's own, made anew when `keys` change. It rests while its tab is hidden. */
export function useResource<T>(
  load: (previous: T | undefined) => Promise<T>,
  keys: readonly unknown[] = [],
  freshness?: Freshness,
): Resource<T> {
  const resource = useMemo(() => new Resource(load, freshness), keys);
  const shown = useContext(Shown);
  useEffect(() => (shown ? resource.watch() : undefined), [resource, shown]);
  return resource;
}
