import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";

/** Work whose length nobody knows: what is being done, and for how long so far. */
export function Progress({ doing }: { doing: string }) {
  const seconds = useSignal(0);

  useEffect(() => {
    const ticker = setInterval(() => seconds.value++, 1000);
    return () => clearInterval(ticker);
  }, []);
  return (
    <div class="template-progress">
      <progress aria-label={doing} />
      <span role="status">{doing}…</span>
      {seconds.value > 1 && <span class="muted">{seconds.value} s</span>}
    </div>
  );
}
