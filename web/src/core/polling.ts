import { useContext, useEffect } from "preact/hooks";
import { Shown, type Resource } from "./resource";

/** Fetches this often while `busy` and in view, for progress that no event tells of. */
export function usePolling<T>(resource: Resource<T>, busy: unknown, everyMs: number): void {
  const polling = useContext(Shown) && Boolean(busy);

  useEffect(() => {
    if (!polling) return;

    const timer = setInterval(() => document.hidden || resource.invalidate(), everyMs);
    return () => clearInterval(timer);
  }, [resource, polling, everyMs]);
}
