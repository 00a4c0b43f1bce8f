import { useSignal } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { health, heartbeat, pending, totalSpent } from "../core/engine";
import { count, money, plural } from "../core/format";
import { link } from "../core/live";
import { closeTab, detach, href, place, placeOf, tabs } from "../core/tabs";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { observing } from "./Observability";
import { pageNamed } from "./pages";
import { paletteOpen } from "./Palette";
import { menuOpen } from "./Sidebar";

const ROTATE_MS = 5000;

export function LinkBadge() {
  const reason = link.value === "online" ? health.data.value?.degraded_reason : null;
  const [tone, word] = reason
    ? ["warn", "Degraded"]
    : {
        online: ["good", "Online"],
        connecting: ["plain", "Connecting"],
        offline: ["bad", "Offline"],
      }[link.value];

  return (
    <span role="status">
      <a
        class={`status tone-${tone}`}
        title={reason ?? undefined}
        href={href(link.value === "online" ? "engine" : "settings")}
      >
        <span class="light" />
        <span class={link.value === "online" && !reason ? "wide-only" : undefined}>{word}</span>
      </a>
    </span>
  );
}

/** One live figure at a time. It holds still under the pointer. */
function Figures() {
  const turn = useSignal(0);
  const held = useSignal(false);
  const now = health.data.value;

  useEffect(() => {
    const timer = setInterval(() => held.value || turn.value++, ROTATE_MS);
    return () => clearInterval(timer);
  }, []);
  if (!now || link.value !== "online") return null;

  const figures = [
    `${plural(now.active_agents, "agent")} at work`,
    `${count(heartbeat.value?.tpm ?? 0)} tokens a minute`,
    `${money(totalSpent.value ?? 0)} spent in all`,
    `${plural(now.queue_depth, "run")} queued`,
  ];
  return (
    <span
      class="figures"
      onPointerEnter={() => (held.value = true)}
      onPointerLeave={() => (held.value = false)}
    >
      <span key={turn.value}>{figures[turn.value % figures.length]}</span>
    </span>
  );
}

function Tab({ address }: { address: string }) {
  const name = placeOf(address).page;
  const row = pageNamed(name);
  const title = row?.title ?? "Not found";
  const current = place.value.page === name;

  return (
    <div class={`tab ${current ? "current" : ""}`}>
      <a href={address} aria-current={current ? "page" : undefined}>
        {row && <Icon name={row.icon} />}
        {title}
      </a>
      {current && (
        <Button
          kind="quiet"
          icon="detach"
          label={`Open ${title} in its own window`}
          onClick={() => detach(address)}
        />
      )}
      {tabs.value.length > 1 && (
        <Button kind="quiet" icon="close" label={`Close ${title}`} onClick={() => closeTab(name)} />
      )}
    </div>
  );
}

function TabBar() {
  const bar = useRef<HTMLElement>(null);

  // The bar narrows when a badge appears beside it. An observer is also called once at the start.
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() =>
      bar.current
        ?.querySelector(".current")
        ?.scrollIntoView({ inline: "nearest", block: "nearest" }),
    );
    observer.observe(bar.current!);
    return () => observer.disconnect();
  }, [place.value.page, tabs.value.length]);

  return (
    <nav ref={bar} class="tabs" aria-label="Open tabs">
      {tabs.value.map((tab) => (
        <Tab key={placeOf(tab).page} address={tab} />
      ))}
    </nav>
  );
}

export function Header() {
  const waiting = pending.data.value?.length;

  return (
    <header class="header">
      <span class="narrow-only">
        <Button
          kind="quiet"
          icon="menu"
          label="Menu"
          onClick={() => (menuOpen.value = !menuOpen.value)}
        />
      </span>
      <TabBar />
      <Figures />
      {!!waiting && (
        <a class="badge tone-warn" href={href("oversight")}>
          {waiting} to decide
        </a>
      )}
      <LinkBadge />
      <Button
        kind="quiet"
        icon="search"
        label="Search and commands (Ctrl+K)"
        onClick={() => (paletteOpen.value = true)}
      />
      <Button
        kind="quiet"
        icon="panel"
        label="Log, waterfall and pulse"
        pressed={observing().value}
        onClick={() => (observing().value = !observing().value)}
      />
    </header>
  );
}
