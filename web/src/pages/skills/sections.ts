/** The sections of the Skills page, each at #/skills/<name>. The first is shown by default. */
import type { ComponentType } from "preact";
import type { Need } from "../../core/rights";
import type { PageProps } from "../../shell/pages";
import { Hooks } from "./Hooks";
import { SkillList, WorkflowList } from "./Library";
import { Proposals, proposalsWaiting } from "./Proposals";
import { McpServers } from "./McpServers";
import { Tools } from "./Tools";

interface Section {
  name: string;
  title: string;
  needs?: Need;
  /** How many things in it wait for a person. */
  waiting?: () => number | undefined;
  /** What follows the name in the address is its own: `place.parts[1]` onwards, and the query. */
  View: ComponentType<PageProps>;
}

// prettier-ignore
export const SECTIONS: [Section, ...Section[]] = [
  { name: "tools", title: "Tools", View: Tools },
  { name: "library", title: "Library", View: SkillList },
  { name: "workflows", title: "Workflows", View: WorkflowList },
  { name: "hooks", title: "Hooks", View: Hooks },
  { name: "proposals", title: "Proposals", View: Proposals, waiting: proposalsWaiting },
  { name: "mcp", title: "MCP servers", View: McpServers, needs: "admin" },
];
