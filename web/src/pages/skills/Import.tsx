/** A button that imports a file, by way of a preview. */
import { useSignal } from "@preact/signals";
import { api, fetchRaw } from "../../core/api";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { ExactBlock } from "../../ui/Exact";
import { FileButton } from "../../ui/FileButton";
import { Field, Form, type Values } from "../../ui/Form";
import { toast } from "../../ui/toast";
import {
  Files,
  forcesApproval,
  PowerBadges,
  USUAL_PERMISSIONS,
  Warnings,
  type Definition,
} from "./capabilities";

interface Found {
  type: "skill" | "workflow" | "hook";
  data: Definition;
  preview: string;
  replaces: boolean;
  warnings: string[];
}

function Parsed({ data }: { data: Definition }) {
  if (!data.execution_command && !data.code)
    return <p class="muted">A guide: it runs nothing, and gives the model its instructions.</p>;
  const permissions = data.permissions ?? USUAL_PERMISSIONS;
  const asks = data.oversight_required === true || permissions.some(forcesApproval);
  return (
    <>
      <p>
        It runs in the sandbox
        {asks ? "." : ", and does not require approval of every call."}
      </p>
      {data.execution_command && <ExactBlock text={data.execution_command} label="Its command" />}
      {data.code && <ExactBlock text={data.code} label="Its code" />}
      <Files files={data.files} />
      <PowerBadges approval={asks ? "always" : ""} permissions={permissions} />
    </>
  );
}

function Preview({ found, onClose }: { found: Found; onClose: () => void }) {
  const { type, data } = found;

  async function submit(values: Values) {
    const name = values.text("name");
    const replace = found.replaces && name === data.name;
    await api.post("/skills/register", { type, data: { ...data, name }, replace });
    toast(`Imported the ${type} ${name}.`);
    onClose();
  }

  return (
    <Dialog title={`Import a ${type}`} onClose={onClose}>
      <Form
        action="Confirm import"
        buttons={<Button onClick={onClose}>Cancel</Button>}
        onSubmit={submit}
      >
        <Warnings of={found.warnings} />
        <Field name="name" label="Name" value={data.name} hint={data.description} />
        {type === "skill" && <Parsed data={data} />}
        <ExactBlock text={found.preview} label="The file" />
      </Form>
    </Dialog>
  );
}

export function Import() {
  const found = useSignal<Found | null>(null);

  async function read([file]: [File, ...File[]]) {
    const body = new FormData();
    body.append("file", file);

    const response = await fetchRaw("/skills/import", { method: "POST", body });
    found.value = (await response.json()) as Found;
  }

  return (
    <>
      <FileButton needs="admin" icon="upload" accept=".md,.markdown,.sh,.py,.js" onFiles={read}>
        Import .md
      </FileButton>
      {found.value && <Preview found={found.value} onClose={() => (found.value = null)} />}
    </>
  );
}
