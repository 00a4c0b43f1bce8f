import { signal, useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { api, query } from "../core/api";
import { agents, clusters } from "../core/engine";
import { words } from "../core/format";
import { useResource } from "../core/resource";
import { may, type Need } from "../core/rights";
import { signOut } from "../core/session";
import { theme } from "../core/settings";
import { go, href } from "../core/tabs";
import { standingOf, type Directive, type Mission, type Page } from "../core/types";
import { Dialog } from "../ui/Dialog";
import { askToKill } from "../ui/kill";
import { Empty } from "../ui/parts";
import { toastError } from "../ui/toast";
import { Choices, stepped, type Choice } from "./Choices";
import { pages } from "./pages";

const MOST_SHOWN = 9;

export const paletteOpen = signal(false);

function onShortcut(event: KeyboardEvent) {
  if (!(event.ctrlKey || event.metaKey) || !["k", "/"].includes(event.key.toLowerCase())) return;
  event.preventDefault();
  paletteOpen.value = !paletteOpen.value;
}

interface Entry extends Choice {
  needs?: Need;
  /** More text to find it by. */
  holds?: string;
  act: () => unknown;
}

const link = (to: string) => () => go(to);

function entries(): Entry[] {
  return [
    {
      label: "New mission",
      about: "Action",
      icon: "plus",
      needs: "operator",
      act: link(`${href("missions")}?new`),
    },
    ...pages
      .filter((page) => page.group)
      .map(({ name, title, icon, needs }): Entry => ({
        needs,
        label: title,
        about: "Page",
        icon,
        act: link(href(name)),
      })),
    ...(agents.data.value ?? []).flatMap(({ id, name, role }): Entry[] => [
      { label: `Chat with ${name}`, about: role, icon: "chat", act: link(href("chat", id)) },
      { label: `Configure ${name}`, about: role, icon: "edit", act: link(href("hierarchy", id)) },
    ]),
    ...(clusters.data.value ?? []).flatMap(({ id, name }): Entry[] => [
      {
        label: `Missions of ${name}`,
        about: "Cluster",
        icon: "target",
        act: link(href("missions") + query({ cluster: id })),
      },
      {
        label: `Files of ${name}`,
        about: "Cluster",
        icon: "folder",
        act: link(href("workspaces", id)),
      },
    ]),
    ...(["dark", "light", "system"] as const).map((name): Entry => ({
      label: `Use the ${name} theme`,
      about: "Action",
      icon: "settings",
      act: () => (theme.value = name),
    })),
    {
      label: "Stop all missions",
      about: "Kill switch",
      icon: "stop",
      needs: "operator everywhere",
      act: askToKill,
    },
    { label: "Sign out", about: "Action", icon: "lock", act: signOut },
  ];
}

/** What agents are told to follow: the two files in every prompt, and the workflows. */
async function directives(): Promise<Entry[]> {
  type Skills = { capabilities: { name: string; type: string; description: string }[] };
  const [files, { capabilities }] = await Promise.all([
    may("viewer everywhere") ? api.get<Directive[]>("/directives") : [],
    api.get<Skills>("/skills"),
  ]);
  return [
    ...files.map(({ name, text }): Entry => ({
      label: name,
      about: "Directive",
      icon: "memory",
      holds: text,
      act: link(href("memory", "directives")),
    })),
    ...capabilities
      .filter(({ type }) => type === "workflow")
      .map(({ name, description }): Entry => ({
        label: name,
        about: "Directive · Workflow",
        icon: "book",
        holds: description,
        act: link(href("skills", "workflows", name)),
      })),
  ];
}

/** Every word typed must be there. Those whose label starts with the text come first. */
function matching(all: Entry[], text: string): Entry[] {
  const wanted = text.toLowerCase().trim();
  const leads = (entry: Entry) => Number(entry.label.toLowerCase().startsWith(wanted));
  return all
    .filter(({ needs }) => may(needs))
    .filter(({ label, about, holds = "" }) =>
      wanted
        .split(/\s+/)
        .every((word) => `${label} ${about} ${holds}`.toLowerCase().includes(word)),
    )
    .sort((a, b) => leads(b) - leads(a));
}

function Search() {
  const text = useSignal("");
  const chosen = useSignal(0);
  const q = text.value.trim();
  const missions = useResource(
    async () =>
      q.length < 3
        ? []
        : (await api.get<Page<Mission>>(`/missions${query({ q, per_page: 4 })}`)).data,
    [q],
  );
  const written = useResource(directives).data.value ?? [];
  const found = [
    ...matching([...entries(), ...written], q),
    ...(missions.data.value ?? []).map((mission): Entry => ({
      label: mission.name ?? mission.message,
      about: `Mission · ${words(standingOf(mission))}`,
      icon: "target",
      act: link(href("missions", mission.id)),
    })),
  ].slice(0, MOST_SHOWN);

  function pick(entry: Entry) {
    paletteOpen.value = false;
    Promise.resolve(entry.act()).catch(toastError);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const entry = found[chosen.value];
    if (event.isComposing || !entry) return;
    if (step) chosen.value = stepped(chosen.value, step, found.length);
    else if (event.key === "Enter") pick(entry);
    else return;
    event.preventDefault();
  }

  return (
    <>
      <input
        aria-label="Search pages, agents, clusters, directives and missions"
        placeholder="Search pages, agents, clusters, directives and missions"
        role="combobox"
        aria-expanded={found.length > 0}
        aria-controls="palette"
        autocomplete="off"
        aria-activedescendant={found[chosen.value] && `palette-${chosen.value}`}
        onKeyDown={onKeyDown}
        onInput={(event) => {
          text.value = event.currentTarget.value;
          chosen.value = 0;
        }}
      />
      {found.length ? (
        <Choices id="palette" label="Results" items={found} chosen={chosen.value} onPick={pick} />
      ) : (
        <Empty title="Nothing matches" />
      )}
    </>
  );
}

export function Palette() {
  useLayoutEffect(() => {
    addEventListener("keydown", onShortcut);
    return () => removeEventListener("keydown", onShortcut);
  }, []);
  if (!paletteOpen.value) return null;
  return (
    <Dialog kind="palette" title="Command palette" onClose={() => (paletteOpen.value = false)}>
      <Search />
    </Dialog>
  );
}
