/** The sections of the Skills page, each at #/skills/<name>. The first is shown by default. */
import type { Section } from "../../shell/Sectioned";
import { Hooks } from "./Hooks";
import { SkillList, WorkflowList } from "./Library";
import { Proposals, proposalsWaiting } from "./Proposals";
import { McpServers } from "./McpServers";
import { Tools } from "./Tools";

// prettier-ignore
export const SECTIONS: Section[] = [
  { name: "tools", title: "Tools", View: Tools },
  { name: "library", title: "Library", View: SkillList },
  { name: "workflows", title: "Workflows", View: WorkflowList },
  { name: "hooks", title: "Hooks", View: Hooks },
  { name: "proposals", title: "Proposals", View: Proposals, waiting: proposalsWaiting },
  { name: "mcp", title: "MCP servers", View: McpServers, needs: "admin" },
];
