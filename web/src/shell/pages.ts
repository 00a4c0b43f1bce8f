/** Every page and detachable panel. A row feeds the sidebar, the tabs, the palette and the router. */
import type { ComponentType } from "preact";
import type { Need } from "../core/rights";
import type { Place } from "../core/tabs";
import type { IconName } from "../ui/Icon";

export interface PageProps {
  /** The page's own address, which stays as it was while its tab is hidden. */
  place: Place;
}

export interface PageRow {
  name: string;
  title: string;
  icon: IconName;
  /** Its heading in the sidebar. A panel has none, and is not listed there. */
  group?: string;
  /** Without this right it is not listed, and does not open. */
  needs?: Need;
  load: () => Promise<{ default: ComponentType<PageProps> }>;
}

// prettier-ignore
export const pages: PageRow[] = [
  { name: "operations", title: "Operations", icon: "gauge", group: "Work", load: () => import("../pages/operations") },
  { name: "missions", title: "Missions", icon: "target", group: "Work", load: () => import("../pages/missions") },
  { name: "voice", title: "Voice", icon: "microphone", group: "Work", needs: "operator", load: () => import("../pages/voice") },
  { name: "schedules", title: "Schedules", icon: "history", group: "Work", load: () => import("../pages/schedules") },
  { name: "hierarchy", title: "Hierarchy", icon: "tree", group: "Work", load: () => import("../pages/hierarchy") },
  { name: "workspaces", title: "Workspaces", icon: "folder", group: "Work", load: () => import("../pages/workspaces") },
  { name: "map", title: "Neural Map", icon: "graph", group: "Work", load: () => import("../pages/map") },
  { name: "skills", title: "Skills", icon: "zap", group: "Work", load: () => import("../pages/skills") },
  { name: "memory", title: "Memory", icon: "memory", group: "Work", load: () => import("../pages/memory") },
  { name: "templates", title: "Template store", icon: "shop", group: "Work", needs: "admin", load: () => import("../pages/templates") },
  { name: "oversight", title: "Oversight", icon: "stamp", group: "Control", load: () => import("../pages/oversight") },
  { name: "security", title: "Security", icon: "shield", group: "Control", load: () => import("../pages/security") },
  { name: "people", title: "People", icon: "people", group: "Control", load: () => import("../pages/people") },
  { name: "engine", title: "Engine", icon: "graph", group: "System", load: () => import("../pages/engine") },
  { name: "benchmarks", title: "Benchmarks", icon: "activity", group: "System", needs: "viewer everywhere", load: () => import("../pages/benchmarks") },
  { name: "providers", title: "Providers", icon: "plug", group: "System", needs: "admin", load: () => import("../pages/providers") },
  { name: "store", title: "Model store", icon: "box", group: "System", needs: "admin", load: () => import("../pages/store") },
  { name: "nodes", title: "Nodes", icon: "fork", group: "System", needs: "viewer everywhere", load: () => import("../pages/nodes") },
  { name: "settings", title: "Settings", icon: "settings", group: "System", load: () => import("../pages/settings") },
  { name: "docs", title: "Docs", icon: "book", group: "System", load: () => import("../pages/docs") },
  { name: "chat", title: "Chat", icon: "chat", load: () => import("../pages/chat") },
  { name: "log", title: "System log", icon: "terminal", load: () => import("../panels/log") },
  { name: "waterfall", title: "Waterfall", icon: "activity", load: () => import("../panels/waterfall") },
  { name: "pulse", title: "Swarm pulse", icon: "graph", load: () => import("../panels/pulse") },
];

export const pageNamed = (name: string): PageRow | undefined =>
  pages.find((page) => page.name === name);

/** Settings is where one turns when the engine is away, so it is fetched while it is not. */
setTimeout(
  () =>
    pageNamed("settings")
      ?.load()
      .catch(() => undefined),
  2000,
);
