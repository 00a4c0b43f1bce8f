import { useSignal } from "@preact/signals";
import { api, ApiError, path } from "../../core/api";
import { agents, clusters } from "../../core/engine";
import { PERIODS } from "../../core/format";
import { idFrom } from "../../core/ids";
import type { Cluster } from "../../core/types";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { Check, Field, Form, type Values } from "../../ui/Form";
import { toast } from "../../ui/toast";

/** Those already in use. */
export function departments(): string[] {
  const all = [...(agents.data.value ?? []), ...(clusters.data.value ?? [])];
  return [...new Set(all.flatMap(({ department }) => department || []))].sort();
}

interface Props {
  /** The one to edit. Without it, the form creates one. */
  cluster?: Cluster;
  onClose: () => void;
  onCreated?: () => void;
}

export function ClusterForm({ cluster, onClose, onCreated }: Props) {
  const name = useSignal("");

  async function save(values: Values) {
    const body = {
      name: values.text("name"),
      department: values.text("department"),
      description: values.text("description"),
      budget_usd: values.number("budget_usd"),
      reset_period: values.text("reset_period"),
      private: values.checked("private"),
    };
    if (!body.name) throw new ApiError("Give the cluster a name.", 422, "name");
    if (cluster) await api.put(path`/clusters/${cluster.id}`, body);
    else await api.post("/clusters", { ...body, id: values.text("id") });
    await clusters.refresh();
    toast(cluster ? "Cluster saved." : "Cluster created.");
    onClose();
    onCreated?.();
  }

  async function remove({ id, name }: Cluster) {
    const text = "Its agents and past missions stay, and so do its files on disk.";
    if (!(await confirm({ title: `Delete ${name}?`, text, action: "Delete cluster" }))) return;
    await api.delete(path`/clusters/${id}`);
    onClose();
    toast("Cluster deleted.");
    await clusters.refresh();
  }

  const buttons = (
    <>
      {cluster && (
        <span class="grow">
          <Button kind="danger" icon="trash" onClick={() => remove(cluster)}>
            Delete
          </Button>
        </span>
      )}
      <Button onClick={onClose}>Cancel</Button>
    </>
  );
  return (
    <Dialog title={cluster ? "Edit cluster" : "New cluster"} onClose={onClose}>
      <Form onSubmit={save} action={cluster ? "Save" : "Create cluster"} buttons={buttons}>
        <div class="grid mission-pair">
          <Field
            name="name"
            label="Name"
            value={cluster?.name}
            onInput={(text) => (name.value = text)}
          />
          <Field
            name="id"
            label="Id"
            value={
              cluster?.id ??
              (name.value && idFrom(`cl-${name.value}`, clusters.data.value ?? [], "cl"))
            }
            disabled={cluster !== undefined}
            hint="Also the name of its folder."
          />
        </div>
        <Field
          name="department"
          label="Department"
          value={cluster?.department}
          suggestions={departments()}
        />
        <Field
          name="description"
          label="Description"
          type="lines"
          rows={2}
          value={cluster?.description}
        />
        <div class="grid mission-pair">
          <Field
            name="budget_usd"
            label="Budget ($)"
            type="number"
            value={cluster?.budget_usd}
            placeholder="No cap"
            hint="For all its missions together."
          />
          <Field
            name="reset_period"
            label="Spending resets"
            value={cluster?.reset_period}
            options={PERIODS}
          />
        </div>
        <Check
          name="private"
          label="Private"
          checked={cluster?.private}
          hint="Its missions use only local models, including those running now."
        />
      </Form>
    </Dialog>
  );
}
