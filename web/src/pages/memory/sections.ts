/** The sections of the Memory page, each at #/memory/<name>. The first is shown by default. */
import type { ComponentType } from "preact";
import type { Need } from "../../core/rights";
import type { PageProps } from "../../shell/pages";
import { Directives } from "./Directives";
import { Lessons } from "./Lessons";
import { EmbedderSection } from "./Embedder";
import { AllNotes } from "./Notes";
import { SearchAll } from "./Search";
import { AllSources } from "./Sources";

interface Section {
  name: string;
  title: string;
  needs?: Need;
  /** What follows the name in the address is its own: `place.parts[1]` onwards, and the query. */
  View: ComponentType<PageProps>;
}

// prettier-ignore
export const SECTIONS: [Section, ...Section[]] = [
  { name: "search", title: "Search", View: SearchAll },
  { name: "notes", title: "Notes", View: AllNotes },
  { name: "sources", title: "Sources", View: AllSources },
  { name: "lessons", title: "Lessons", View: Lessons },
  { name: "directives", title: "Directives", View: Directives, needs: "viewer everywhere" },
  { name: "embedder", title: "Embedder", View: EmbedderSection, needs: "viewer everywhere" },
];
