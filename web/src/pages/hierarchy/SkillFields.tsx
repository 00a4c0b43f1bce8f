/** The tool picker. Boxes that a search or a fold hides stay in the form, so a save keeps them. */
import { useSignal } from "@preact/signals";
import { plural } from "../../core/format";
import { bySource, matches, names, useTools, type Tool } from "../../core/tools";
import type { Agent } from "../../core/types";
import { Check } from "../../ui/Form";
import { Await, Badge } from "../../ui/parts";

/** An added source with more tools than this starts folded. */
const MOST_UNFOLDED = 8;
const MOST_HINT = 160;

interface Props {
  agent: Pick<Agent, "skills" | "mcpTools">;
}

const skillsOf = ({ agent }: Props) => [...new Set([...agent.skills, ...agent.mcpTools])];

/** A name goes back to the list that it came from. */
const listOf = ({ agent }: Props, name: string) =>
  agent.mcpTools.includes(name) ? "mcp_tools" : "skills";

/** The pattern for all of a server's tools, if it would bring no other's. */
function patternOf(group: Tool[], all: Tool[]): string | undefined {
  const pattern = `mcp_${group[0]?.owner}_*`;
  const exact = all.every((tool) => names(pattern, tool) === group.includes(tool));
  return exact ? pattern : undefined;
}

function Picker({ tools, ...props }: Props & { tools: Tool[] }) {
  const search = useSignal("");
  const skills = skillsOf(props);
  const groups = bySource(tools);
  const patterns = groups.map(([, group]) => patternOf(group, tools));
  const spelling = ({ name, alias }: Tool) =>
    alias && skills.includes(alias) && !skills.includes(name) ? alias : name;
  const others = skills.filter(
    (name) => !patterns.includes(name) && !tools.some((tool) => spelling(tool) === name),
  );

  const box = (name: string, hint: string, tool?: Tool) => (
    <div key={name} hidden={tool ? !matches(tool, search.value) : !name.includes(search.value)}>
      <Check
        name={listOf(props, name)}
        value={name}
        label={
          <>
            <code>{name}</code> {tool?.always_asks && <Badge tone="busy">Always asks</Badge>}
          </>
        }
        hint={hint.length > MOST_HINT ? `${hint.slice(0, MOST_HINT)}…` : hint}
        checked={skills.includes(name)}
      />
    </div>
  );

  function hintFor(name: string): string {
    const brought = tools.filter((tool) => names(name, tool)).length;
    return brought
      ? `Brings ${plural(brought, "tool")}.`
      : "Kept, but this engine has no such tool.";
  }

  return (
    <>
      <input
        class="input"
        type="search"
        aria-label="Find a tool"
        placeholder="Find a tool"
        value={search.value}
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        onInput={(event) => {
          event.stopPropagation(); // searching is no edit
          search.value = event.currentTarget.value;
        }}
      />
      {groups.map(([source, group], at) => {
        const held = group.filter((tool) => skills.some((name) => names(name, tool))).length;
        const pattern = patterns[at];
        return (
          <details
            key={source}
            open={at === 0 || group.length <= MOST_UNFOLDED || search.value !== ""}
            hidden={!group.some((tool) => matches(tool, search.value))}
          >
            <summary>
              {source} · has {held} of {group.length}
            </summary>
            <div class="grid org-pair org-tools">
              {pattern && box(pattern, "All of this server's tools, and any that it adds.")}
              {group.map((tool) => box(spelling(tool), tool.description, tool))}
            </div>
          </details>
        );
      })}
      {!tools.some((tool) => matches(tool, search.value)) && <p class="muted">No tool matches.</p>}
      {others.length > 0 && (
        <div class="grid org-pair org-tools">{others.map((name) => box(name, hintFor(name)))}</div>
      )}
    </>
  );
}

/** Until the tools are listed, the form holds the skills as they are. */
export function SkillFields(props: Props) {
  const tools = useTools();
  return (
    <fieldset>
      <legend>Skills</legend>
      {!tools.data.value &&
        skillsOf(props).map((name) => (
          <input key={name} type="hidden" name={listOf(props, name)} value={name} />
        ))}
      <Await from={tools}>
        {(all) => <Picker tools={all.filter((tool) => !tool.automatic)} {...props} />}
      </Await>
    </fieldset>
  );
}
