import { api } from "../../core/api";
import { plural } from "../../core/format";
import { Button } from "../../ui/Button";
import { Check, Field, Form, type Values } from "../../ui/Form";
import { Card, Notice } from "../../ui/parts";
import { toast } from "../../ui/toast";
import type { Mesh } from "./mesh";

export function ThisNode({ mesh, onSaved }: { mesh: Mesh; onSaved: () => Promise<unknown> }) {
  async function save(values: Values) {
    await api.put("/mesh", {
      enabled: true,
      discovery: values.checked("discovery"),
      isolated: values.checked("isolated"),
      name: values.text("name"),
      address: values.text("address"),
      sync_secs: values.number("sync_secs"),
    });
    toast(mesh.enabled ? "Saved." : "The mesh is on.");
    await onSaved();
  }
  const switchOff = () => api.put("/mesh", { enabled: false }).then(onSaved);

  return (
    <Card title={mesh.enabled ? undefined : "The mesh is off"}>
      {mesh.open_invitations > 0 && (
        <Notice>
          {plural(mesh.open_invitations, "pairing code")} can still be used.{" "}
          <Button needs="admin" onClick={() => api.delete("/mesh/invitations").then(onSaved)}>
            Void
          </Button>
        </Notice>
      )}
      <Form
        class="node-form"
        needs="admin"
        action={mesh.enabled ? "Save" : "Switch on"}
        onSubmit={save}
        buttons={mesh.enabled && <Button onClick={switchOff}>Switch the mesh off</Button>}
      >
        <Field
          name="name"
          label="This node's name"
          value={mesh.name}
          hint={mesh.id && `Its id is ${mesh.id}.`}
        />
        <Field
          name="address"
          label="Its address"
          value={mesh.address}
          placeholder="https://bunker.example"
          hint="Only if other nodes reach it through a proxy or by HTTPS."
        />
        <Field
          name="sync_secs"
          label="Seconds between syncs"
          type="number"
          value={mesh.sync_secs}
        />
        <Check
          name="discovery"
          label="Discovery"
          checked={mesh.discovery}
          hint="Advertise this node on the local network, and look for others. It needs Avahi."
        />
        <Check
          name="isolated"
          label="Isolated"
          checked={mesh.isolated}
          hint="Exchange nothing but health with other nodes."
        />
      </Form>
    </Card>
  );
}
