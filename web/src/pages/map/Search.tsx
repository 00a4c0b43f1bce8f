import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { count } from "../../core/format";
import { Await } from "../../ui/parts";
import { useAnswer, type Found, type View } from "./map";
import { Row } from "./parts";

const TYPING_MS = 250;

function Results({ view, q }: { view: View; q: string }) {
  const found = useAnswer<Found>(view.cluster, "/search", { q, limit: 50 });
  return (
    <Await from={found}>
      {({ results, total }) => (
        <>
          <p class="muted" role="status">
            {total === 0
              ? "No symbol or file has that in its name."
              : total > results.length
                ? `The best ${results.length} of ${count(total)}`
                : `${total} found`}
          </p>
          <ul class="map-list" aria-label="Results">
            {results.map((item) => (
              <Row key={item.id} view={view} item={item} />
            ))}
          </ul>
        </>
      )}
    </Await>
  );
}

/** The side of the page: its children, or else what is being searched for. */
export function Search({ view, children }: { view: View; children: ComponentChildren }) {
  const typed = useSignal("");
  const asked = useSignal("");
  const wanted = typed.value.trim();

  useEffect(() => {
    const timer = setTimeout(() => (asked.value = wanted), wanted ? TYPING_MS : 0);
    return () => clearTimeout(timer);
  }, [wanted, asked]);
  return (
    <section class="card map-side" aria-label="Details">
      <input
        class="input"
        type="search"
        aria-label="Search symbols and files"
        placeholder="Search symbols and files"
        maxLength={200}
        value={typed.value}
        onInput={(event) => (typed.value = event.currentTarget.value)}
      />
      <div class="map-scroll">
        {asked.value ? (
          <div onClick={(event) => (event.target as Element).closest("a") && (typed.value = "")}>
            <Results view={view} q={asked.value} />
          </div>
        ) : (
          children
        )}
      </div>
    </section>
  );
}
