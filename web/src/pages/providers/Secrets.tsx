/** The vault's named secrets. Their values go in, and never come back. */
import { useSignal } from "@preact/signals";
import { api, ApiError, path } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { useResource } from "../../core/resource";
import { withVault } from "../../core/vault";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, Time } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";

interface Secret {
  name: string;
  from_settings: boolean;
  updated_at: string;
}

function SetSecret({ name, onClose }: { name: string; onClose: () => void }) {
  async function save(values: Values) {
    const chosen = name || values.text("name");
    if (!/^\w+$/.test(chosen)) throw new ApiError("Use letters, digits and _.", 422, "name");
    await withVault(() => api.put(path`/vault/secrets/${chosen}`, { value: values.raw("value") }));
    onClose();
  }
  return (
    <Dialog title={name ? `Replace ${name}` : "Add a secret"} onClose={onClose}>
      <Form action="Save secret" onSubmit={save}>
        {!name && <Field name="name" label="Name" placeholder="TRACKER_TOKEN" />}
        <Field name="value" label="Value" type="password" hint="It is never shown again." />
      </Form>
    </Dialog>
  );
}

export function Secrets() {
  const secrets = useResource(() => api.get<Secret[]>("/vault/secrets"), [], { on: [CHANGED] });
  const editing = useSignal<string | null>(null);

  function close() {
    editing.value = null;
    void secrets.refresh();
  }

  async function remove({ name }: Secret) {
    const text = "Whatever uses it stops working until it is set again.";
    if (!(await confirm({ title: `Delete ${name}?`, text, action: "Delete secret" }))) return;
    await withVault(() => api.delete(path`/vault/secrets/${name}`));
    await secrets.refresh();
  }

  const columns: Column<Secret>[] = [
    { title: "Name", kind: "main", cell: ({ name }) => <code>{name}</code> },
    {
      title: "Set",
      minor: true,
      cell: (secret) =>
        secret.from_settings ? "In the settings" : <Time at={secret.updated_at} />,
    },
    {
      title: "Actions",
      kind: "actions",
      cell: (secret) => (
        <>
          <Button kind="quiet" onClick={() => (editing.value = secret.name)}>
            Replace
          </Button>
          <Button kind="quiet" disabled={secret.from_settings} onClick={() => remove(secret)}>
            Delete
          </Button>
        </>
      ),
    },
  ];

  return (
    <>
      <div class="row">
        <div class="grow">
          <h3>Secrets</h3>
          <p class="muted">{"An MCP server refers to one as ${NAME}."}</p>
        </div>
        <Button icon="plus" onClick={() => (editing.value = "")}>
          Add secret
        </Button>
      </div>
      <Await from={secrets}>
        {(rows) =>
          rows.length > 0 && (
            <Table
              label="Secrets"
              columns={columns}
              rows={rows}
              keyOf={({ name }) => name}
              empty={null}
            />
          )
        }
      </Await>
      {editing.value !== null && <SetSecret name={editing.value} onClose={close} />}
    </>
  );
}
