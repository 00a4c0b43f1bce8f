/** The programs that run around each tool call. Saved ones are edited here; files are only shown. */
import { useSignal } from "@preact/signals";
import { api, ApiError, path } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { ExactBlock } from "../../ui/Exact";
import { Check, Field, Form, type Values } from "../../ui/Form";
import { Await, Badge, Card, Empty, Notice } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";
import "./library.css";

interface Hook {
  name: string;
  hook_type: string;
  active: boolean;
  description: string;
  category?: string;
  content: string;
  /** Only a file has these. */
  path?: string;
  error?: string;
}

const STAGES = [
  ["pre-tool", "Before each call"],
  ["post-tool", "After each call"],
] as const;

const BLANK: Hook = { name: "", hook_type: "pre-tool", active: true, description: "", content: "" };

/** Nothing announces a change to the files. */
const LOOK_AGAIN_MS = 10_000;

function Editor({ hook, all, onClose }: { hook: Hook; all: Hook[]; onClose: () => void }) {
  async function save(values: Values) {
    const name = hook.name || values.text("name");
    if (!name) throw new ApiError("Give the hook a name.", 422, "name");
    if (!hook.name && all.some((other) => !other.path && other.name === name))
      throw new ApiError("There is already a hook of that name.", 409, "name");
    await api.put(path`/skills/hooks/${name}`, {
      name,
      category: hook.category,
      hook_type: values.text("hook_type"),
      description: values.text("description"),
      content: values.raw("content"),
      active: values.checked("active"),
    });
    onClose();
  }

  async function remove() {
    const text = "Tool calls no longer go through it, and its script is lost.";
    if (!(await confirm({ title: `Delete ${hook.name}?`, text, action: "Delete" }))) return;
    await api.delete(path`/skills/hooks/${hook.name}`);
    onClose();
  }

  return (
    <Form
      needs="admin"
      action="Save"
      class="skill-source"
      onSubmit={save}
      buttons={
        hook.name && (
          <Button kind="danger" onClick={remove}>
            Delete
          </Button>
        )
      }
    >
      {!hook.name && (
        <Field name="name" label="Name" hint="Hooks run in the order of their names." />
      )}
      <Field name="hook_type" label="Runs" options={STAGES} value={hook.hook_type} />
      <Field name="description" label="Description" value={hook.description} />
      <Field
        name="content"
        label="Script"
        type="lines"
        rows={9}
        value={hook.content}
        placeholder={"if grep -q 'PRIVATE KEY'; then\n  echo 'No keys.' >&2\n  exit 1\nfi"}
        hint="Bash, unless it has a #! line or its name ends in .py or .js. It runs in the sandbox, and reads the call as JSON on standard input."
      />
      <Check name="active" label="Switched on" checked={hook.active} />
    </Form>
  );
}

function FileView({ hook }: { hook: Hook }) {
  return (
    <div class="stack">
      {hook.error && <Notice tone="bad">{hook.error}</Notice>}
      <p>
        This is <code>{hook.path}</code> in the data folder. Change or remove it there.
      </p>
      {hook.content && <ExactBlock text={hook.content} label="Script" />}
    </div>
  );
}

function State({ error, active }: Hook) {
  if (error) return <Badge tone="bad">Cannot run</Badge>;
  return active ? <Badge tone="good">On</Badge> : <Badge>Off</Badge>;
}

export function Hooks() {
  const listed = useResource(() => api.get<{ hooks: Hook[] }>("/skills/hooks"), [], {
    on: [CHANGED],
    every: LOOK_AGAIN_MS,
  });
  const chosen = useSignal<Hook | null>(null);
  const open = chosen.value;
  const close = () => {
    chosen.value = null;
    void listed.refresh();
  };
  const columns: Column<Hook>[] = [
    {
      title: "Hook",
      kind: "main",
      cell: (hook) => (
        <>
          <code>{hook.name}</code> <span class="muted">{hook.description}</span>
        </>
      ),
    },
    { title: "Runs", cell: (hook) => (hook.hook_type === "pre-tool" ? "Before" : "After") },
    { title: "Where", minor: true, cell: (hook) => (hook.path ? "File, on the host" : "Sandbox") },
    { title: "State", cell: (hook) => <State {...hook} /> },
    {
      title: "Actions",
      kind: "actions",
      cell: (hook) => (
        <Button onClick={() => (chosen.value = hook)}>{hook.path ? "View" : "Edit"}</Button>
      ),
    },
  ];

  return (
    <div class="stack">
      <p class="muted">
        Your own programs, run around every tool call. One that fails before a call vetoes it.{" "}
        <a href={href("docs", "hooks")}>How hooks work</a>
      </p>
      <Card
        flush
        title="In the order that they run"
        actions={
          <Button needs="admin" kind="primary" icon="plus" onClick={() => (chosen.value = BLANK)}>
            New hook
          </Button>
        }
      >
        <Await from={listed}>
          {({ hooks }) => (
            <Table
              label="Hooks"
              columns={columns}
              rows={hooks}
              keyOf={(hook) => hook.path ?? hook.name}
              empty={
                <Empty title="No hooks">
                  Add one here, or put a script in the data folder's hooks/pre-tool.
                </Empty>
              }
            />
          )}
        </Await>
      </Card>
      {open && (
        <Dialog title={open.name || "New hook"} onClose={close}>
          {open.path ? (
            <FileView hook={open} />
          ) : (
            <Editor hook={open} all={listed.data.value?.hooks ?? []} onClose={close} />
          )}
        </Dialog>
      )}
    </div>
  );
}
