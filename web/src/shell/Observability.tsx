import { signal, type Signal } from "@preact/signals";
import { stored } from "../core/stored";
import { detach, href, place } from "../core/tabs";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { pageNamed } from "./pages";
import { View } from "./View";

const PANELS = ["log", "waterfall", "pulse"];

const roomy = matchMedia("(min-width: 1200px)");
const beside = stored("observing", true);
const over = signal(false);
const isRoomy = signal(roomy.matches);

roomy.addEventListener("change", () => {
  isRoomy.value = roomy.matches;
  over.value = false;
});

/** Whether it is open. Beside the page that is remembered; over the page it starts closed. */
export const observing = (): Signal<boolean> => (isRoomy.value ? beside : over);

const folded = stored<string[]>("folded", []);

function Panel({ name }: { name: string }) {
  const { title } = pageNamed(name)!;
  const open = !folded.value.includes(name);
  const fold = () =>
    (folded.value = open
      ? [...folded.value, name]
      : folded.value.filter((other) => other !== name));

  // The waterfall follows the mission that is on the page, and otherwise the latest.
  const { page, parts } = place.value;
  const address =
    name === "waterfall" && page === "missions" && parts[0] ? href(name, parts[0]) : href(name);

  return (
    <section class={`panel panel-${name} ${open ? "open" : ""}`} aria-label={title}>
      <div class="panel-head">
        <button type="button" aria-expanded={open} onClick={fold}>
          <Icon name="chevron" />
          {title}
        </button>
        <Button
          kind="quiet"
          icon="detach"
          label={`Open ${title} in its own window`}
          onClick={() => {
            detach(address);
            if (open) fold();
          }}
        />
      </div>
      {open && (
        <div class="panel-body">
          <View address={address} />
        </div>
      )}
    </section>
  );
}

export function Observability() {
  if (!observing().value) return null;
  return (
    <aside class="observability" aria-label="Observability">
      {PANELS.map((name) => (
        <Panel key={name} name={name} />
      ))}
    </aside>
  );
}

/** Brings the system log into view. */
export function showLog(): void {
  observing().value = true;
  folded.value = folded.value.filter((name) => name !== "log");
}
