/** The sections of the Memory page, each at #/memory/<name>. The first is shown by default. */
import type { Section } from "../../shell/Sectioned";
import { Directives } from "./Directives";
import { Lessons } from "./Lessons";
import { EmbedderSection } from "./Embedder";
import { AllNotes } from "./Notes";
import { SearchAll } from "./Search";
import { AllSources } from "./Sources";

// prettier-ignore
export const SECTIONS: Section[] = [
  { name: "search", title: "Search", View: SearchAll },
  { name: "notes", title: "Notes", View: AllNotes },
  { name: "sources", title: "Sources", View: AllSources },
  { name: "lessons", title: "Lessons", View: Lessons },
  { name: "directives", title: "Directives", View: Directives, needs: "viewer everywhere" },
  { name: "embedder", title: "Embedder", View: EmbedderSection, needs: "viewer everywhere" },
];
