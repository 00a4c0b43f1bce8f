import { signal } from "@preact/signals";
import { health, pending, pendingLessons, proposals } from "../core/engine";
import { may, me } from "../core/rights";
import { href, place, tabOf } from "../core/tabs";
import { Icon } from "../ui/Icon";
import { Badge } from "../ui/parts";
import { pages, type PageRow } from "./pages";

/** On a narrow screen the sidebar is a menu. */
export const menuOpen = signal(false);

const groups = [...new Set(pages.map((page) => page.group))].filter(Boolean);

/** What waits for a person on each page. */
const queues: Record<string, { data: { value?: unknown[] } }> = {
  oversight: pending,
  skills: proposals,
  memory: pendingLessons,
};

function Link({ name, title, icon }: PageRow) {
  const current = place.value.page === name;
  const waiting = queues[name]?.data.value?.length;

  // From another page this goes back to where the tab was; from its own, to its top.
  return (
    <a href={(!current && tabOf(name)) || href(name)} aria-current={current ? "page" : undefined}>
      <Icon name={icon} />
      {title}
      {!!waiting && <Badge tone="warn">{waiting}</Badge>}
    </a>
  );
}

function skipToPage(event: Event) {
  event.preventDefault();
  document.querySelector<HTMLElement>(".page:not([hidden])")?.focus();
}

export function Sidebar() {
  return (
    <nav
      class={`sidebar ${menuOpen.value ? "open" : ""}`}
      aria-label="Pages"
      onClick={() => (menuOpen.value = false)}
    >
      <a class="skip" href="#main" onClick={skipToPage}>
        Skip to the page
      </a>
      <div class="brand">
        <img src="/icon.svg" alt="" />
        Tadpole OS
      </div>
      {groups.map((group) => (
        <div class="sidebar-group" key={group}>
          <span>{group}</span>
          {pages
            .filter((page) => page.group === group && may(page.needs))
            .map((page) => (
              <Link key={page.name} {...page} />
            ))}
        </div>
      ))}
      {me.value.person && (
        <small class="muted clip">{`${me.value.person}, ${me.value.role}`}</small>
      )}
      <small class="muted">{health.data.value && `Version ${health.data.value.version}`}</small>
    </nav>
  );
}
