/** The dialogs that write a script, a manifest or a workflow. Without `stored` they add one. */
import { useSignal } from "@preact/signals";
import { api, ApiError } from "../../core/api";
import { Dialog } from "../../ui/Dialog";
import { ExactBlock } from "../../ui/Exact";
import { Check, Field, Form, type Values } from "../../ui/Form";
import { Notice } from "../../ui/parts";
import { toastOutcome } from "../../ui/toast";
import { StepsOfText } from "../plans/Procedure";
import {
  Files,
  forcesApproval,
  PERMISSIONS,
  routeOf,
  USUAL_PERMISSIONS,
  type Definition,
} from "./capabilities";

interface Props {
  stored?: Definition;
  onClose: () => void;
}

const LANGUAGES = [
  ["python", "Python"],
  ["shell", "Shell"],
  ["node", "Node"],
] as const;

const pretty = (value?: object) => (value ? JSON.stringify(value, null, 2) : "");

function parsed(values: Values, name: string): object | undefined {
  try {
    return values.text(name) ? (JSON.parse(values.raw(name)) as object) : undefined;
  } catch (error) {
    throw new ApiError(`This is not JSON: ${(error as Error).message}`, 422, name);
  }
}

/** A new one goes through /register, which can refuse to replace another. */
async function save(type: "script" | "workflow", { stored, onClose }: Props, data: Definition) {
  const outcome = stored
    ? await api.put(routeOf(type, stored.name), { ...stored, ...data, name: stored.name })
    : await api.post("/skills/register", {
        type: type === "script" ? "skill" : type,
        data,
        replace: false,
      });
  toastOutcome(`Saved ${stored?.name ?? data.name}.`, outcome);
  onClose();
}

const scriptOf = (values: Values): Definition => ({
  name: values.text("name"),
  description: values.text("description"),
  code: values.raw("code") || undefined,
  language: values.text("language"),
  execution_command: values.text("execution_command") || undefined,
  schema: parsed(values, "schema"),
  full_instructions: values.raw("full_instructions") || undefined,
  permissions: values.list("permissions"),
  oversight_required: values.checked("oversight_required"),
});

export function ScriptEditor(props: Props & { hasManifest: boolean }) {
  const { stored } = props;
  const permissions = stored?.permissions ?? USUAL_PERMISSIONS;
  return (
    <Dialog kind="drawer" title={stored?.name ?? "New skill"} onClose={props.onClose}>
      <Form
        needs="admin"
        action="Save"
        onSubmit={async (values) => save("script", props, scriptOf(values))}
      >
        {!stored && <Field name="name" label="Name" hint="Letters, digits, '-' and '_'." />}
        <Field
          name="description"
          label="Description"
          type="lines"
          rows={2}
          value={stored?.description}
          hint="A model reads this to decide when to use the skill."
        />
        <Field name="language" label="Language" options={LANGUAGES} value={stored?.language} />
        <div class="skill-source stack">
          <Field
            name="code"
            label="Code"
            type="lines"
            rows={10}
            value={stored?.code}
            hint="Arguments come as JSON, on standard input and in TADPOLE_SKILL_ARGS. What it prints is the result."
          />
          <Field
            name="execution_command"
            label="Command"
            value={stored?.execution_command}
            hint="Optional. It runs in the workspace, with no shell."
          />
          <Field
            name="schema"
            label="Arguments"
            type="lines"
            value={pretty(stored?.schema)}
            placeholder='{"type": "object", "properties": {"city": {"type": "string"}}}'
            hint="A JSON Schema."
          />
        </div>
        <Files files={stored?.files} />
        <Field
          name="full_instructions"
          label="Instructions"
          type="lines"
          value={stored?.full_instructions}
          hint="With no code and no command the skill is a guide: calling it gives the model this text."
        />
        {props.hasManifest && <Notice>Its manifest decides the permissions, not these.</Notice>}
        <div class="stack" role="group" aria-label="Permissions">
          {PERMISSIONS.map(([name, label]) => (
            <Check
              key={name}
              name="permissions"
              value={name}
              label={label}
              checked={permissions.includes(name)}
              hint={forcesApproval(name) && "Every call then asks."}
            />
          ))}
        </div>
        <Check
          name="oversight_required"
          label="Ask a person before every call"
          checked={!stored || stored.oversight_required}
        />
      </Form>
    </Dialog>
  );
}

export function ManifestEditor({ stored, onClose }: Required<Props>) {
  const { file, files, ...rest } = stored;

  async function submit(values: Values) {
    const manifest = { ...parsed(values, "manifest"), name: stored.name };
    toastOutcome(
      `Saved ${stored.name}.`,
      await api.put(routeOf("manifest", stored.name), manifest),
    );
    onClose();
  }

  return (
    <Dialog kind="drawer" title={stored.name} onClose={onClose}>
      {file ? (
        <div class="stack">
          <Notice>To change it, edit {file} in the data folder, then press Reload.</Notice>
          <ExactBlock text={pretty(rest)} label="Manifest" />
          <Files files={files} />
        </div>
      ) : (
        <Form needs="admin" action="Save" class="skill-source" onSubmit={submit}>
          <Field name="manifest" label="Manifest" type="lines" rows={22} value={pretty(stored)} />
        </Form>
      )}
    </Dialog>
  );
}

export function WorkflowEditor(props: Props) {
  const { stored } = props;
  const text = useSignal(stored?.content ?? "");
  const submit = (values: Values) =>
    save("workflow", props, { name: values.text("name"), content: values.raw("content") });
  return (
    <Dialog kind="drawer" title={stored?.name ?? "New workflow"} onClose={props.onClose}>
      <Form needs="admin" action="Save" class="skill-source" onSubmit={submit}>
        {!stored && <Field name="name" label="Name" />}
        <Field
          name="content"
          label="Markdown"
          type="lines"
          rows={14}
          value={stored?.content}
          onInput={(typed) => (text.value = typed)}
        />
        <StepsOfText text={text.value} />
      </Form>
    </Dialog>
  );
}
