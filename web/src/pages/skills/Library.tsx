/** The sections that list skills and workflows. */
import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { agentName, agents } from "../../core/engine";
import { plural } from "../../core/format";
import { go, href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { Await, Card, Empty } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";
import { toastOutcome } from "../../ui/toast";
import { Assign } from "./Assign";
import { PowerBadges, remove, useCapabilities, Warnings, type Capability } from "./capabilities";
import { ManifestEditor, ScriptEditor, WorkflowEditor } from "./SkillEditors";

const NAME: Column<Capability> = {
  title: "Name",
  cell: ({ name, tool }) =>
    tool ? (
      <a class="mono" href={href("skills", "tools", name)} title="Try it, or assign it">
        {name}
      </a>
    ) : (
      <code>{name}</code>
    ),
};
const ABOUT: Column<Capability> = {
  title: "About",
  kind: "main",
  minor: true,
  cell: (one) => one.description,
};

function Holders({ type, name }: Capability) {
  const assigning = useSignal(false);
  const list = type === "workflow" ? "workflows" : "skills";
  const ids = (agents.data.value ?? [])
    .filter((one) => one[list].includes(name))
    .map(({ id }) => id);
  return (
    <>
      <Button
        needs="admin"
        label={`Assign the ${type} ${name}`}
        onClick={() => (assigning.value = true)}
      >
        {ids.length ? plural(ids.length, "agent") : "Assign"}
      </Button>
      {assigning.value && (
        <Assign
          tools={[{ name, source: type, agent_ids: ids }]}
          onClose={() => (assigning.value = false)}
        />
      )}
    </>
  );
}

const HOLDERS: Column<Capability> = {
  title: "Agents",
  cell: (one) => (one.tool || one.type === "workflow") && <Holders {...one} />,
};

const actions = (open: (one: Capability) => void): Column<Capability> => ({
  title: "Actions",
  kind: "actions",
  cell: (one) => (
    <>
      <Button
        kind="quiet"
        icon={one.metadata.file ? "file" : "edit"}
        label={`Open the ${one.type} ${one.name}`}
        onClick={() => open(one)}
      />
      {!one.metadata.file && (
        <Button
          needs="admin"
          kind="quiet"
          icon="trash"
          label={`Delete the ${one.type} ${one.name}`}
          onClick={() => remove(one)}
        />
      )}
    </>
  ),
});

function kindOf({ type, tool, metadata }: Capability): string {
  if (type === "manifest") return "Manifest";
  if (metadata.author_agent) return `Script by ${agentName(metadata.author_agent)}`;
  return tool?.runs ? "Script" : "Guide";
}

const reload = async () => toastOutcome("Read the data folder.", await api.post("/skills/reload"));

export function SkillList() {
  const open = useSignal<Capability | "new" | null>(null);
  const stored = open.value === "new" ? undefined : open.value?.metadata;
  const isManifest = open.value !== "new" && open.value?.type === "manifest";
  const close = () => (open.value = null);

  return (
    <Await from={useCapabilities()}>
      {({ capabilities, warnings }) => (
        <>
          <Warnings of={warnings} />
          <Card
            flush
            title="Scripts, guides and manifests"
            actions={
              <>
                <Button needs="admin" onClick={reload}>
                  Reload
                </Button>
                <Button needs="admin" icon="plus" onClick={() => (open.value = "new")}>
                  New skill
                </Button>
              </>
            }
          >
            <Table
              label="Skills"
              rows={capabilities.filter((one) => ["script", "manifest"].includes(one.type))}
              keyOf={(one) => `${one.type} ${one.name}`}
              empty={
                <Empty icon="zap" title="No skills yet">
                  Write one, or import a SKILL.md. Each becomes a tool that you can give to agents.
                </Empty>
              }
              columns={[
                NAME,
                { title: "Kind", cell: kindOf },
                ABOUT,
                {
                  title: "Permissions",
                  minor: true,
                  cell: (one) => one.tool && <PowerBadges {...one.tool} />,
                },
                HOLDERS,
                actions((one) => (open.value = one)),
              ]}
            />
          </Card>
          {stored && isManifest && <ManifestEditor stored={stored} onClose={close} />}
          {open.value && !isManifest && (
            <ScriptEditor
              stored={stored}
              hasManifest={capabilities.some(
                (one) => one.type === "manifest" && one.name === stored?.name,
              )}
              onClose={close}
            />
          )}
        </>
      )}
    </Await>
  );
}

/** #/skills/workflows/NAME opens that one. */
export function WorkflowList({ place }: PageProps) {
  const open = useSignal<Capability | "new" | null>(null);
  const all = useCapabilities();
  const named = all.data.value?.capabilities.find(
    ({ type, name }) => type === "workflow" && name === place.parts[1],
  );
  const shown = open.value ?? named;

  function close() {
    open.value = null;
    if (named) go(href("skills", "workflows"), { replace: true });
  }

  return (
    <Await from={all}>
      {({ capabilities, warnings }) => (
        <>
          <Warnings of={warnings.filter((warning) => warning.includes("workflows/"))} />
          <Card
            flush
            title="Workflows"
            actions={
              <Button needs="admin" icon="plus" onClick={() => (open.value = "new")}>
                New workflow
              </Button>
            }
          >
            <Table
              label="Workflows"
              rows={capabilities.filter((one) => one.type === "workflow")}
              keyOf={(one) => one.name}
              empty={
                <Empty icon="book" title="No workflows yet">
                  Write one, import a Markdown file, or put it in the data folder, in workflows/.
                </Empty>
              }
              columns={[NAME, ABOUT, HOLDERS, actions((one) => (open.value = one))]}
            />
          </Card>
          {shown && (
            <WorkflowEditor stored={shown === "new" ? undefined : shown.metadata} onClose={close} />
          )}
        </>
      )}
    </Await>
  );
}
