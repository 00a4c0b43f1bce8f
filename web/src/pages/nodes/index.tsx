/** #/nodes lists the nodes, ?notes what they share, ?this its own switches; #/nodes/ID is one. */
import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, Notice, PageHead, Sections } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { Knowledge } from "./Knowledge";
import { discover, NODES, useMesh, useNodes, type MeshNode } from "./mesh";
import { NodePage } from "./Node";
import { NodeList } from "./NodeList";
import "./nodes.css";
import { EnterCode, Invite } from "./Pairing";
import { ThisNode } from "./ThisNode";

const LIST = href("nodes");

function ByAddress({ onClose }: { onClose: () => void }) {
  async function add(values: Values) {
    const { name } = await api.post<{ name: string }>(NODES, { address: values.text("address") });
    toast(`Found ${name}.`);
    onClose();
  }
  return (
    <Dialog title="Add a node by address" onClose={onClose}>
      <Form action="Add" onSubmit={add} buttons={<Button onClick={onClose}>Cancel</Button>}>
        <Field
          name="address"
          label="Address"
          placeholder="192.168.1.20:8000"
          hint="This only lists it. It can do nothing until you pair."
        />
      </Form>
    </Dialog>
  );
}

function Overview({ place }: PageProps) {
  const mesh = useMesh();
  const nodes = useNodes();
  const dialog = useSignal<"address" | "invite" | "code" | MeshNode | null>(null);
  const section = ["notes", "this"].find((name) => place.query.has(name));
  const close = () => ((dialog.value = null), nodes.invalidate());

  return (
    <>
      <PageHead title="Nodes" about="Other machines that run Tadpole OS.">
        {mesh.data.value?.enabled && (
          <>
            <Button needs="admin" onClick={() => (dialog.value = "address")}>
              Add by address
            </Button>
            <Button needs="admin" onClick={() => (dialog.value = "invite")}>
              Invite a node
            </Button>
            <Button needs="admin" onClick={() => (dialog.value = "code")}>
              Enter a code
            </Button>
            <Button
              needs="operator"
              kind="primary"
              icon="search"
              onClick={() => discover().then(nodes.refresh)}
            >
              Discover Nodes
            </Button>
          </>
        )}
      </PageHead>
      <Await from={mesh}>
        {(own) => (
          <>
            {own.problems.map((problem) => (
              <Notice key={problem} tone="warn">
                {problem}
              </Notice>
            ))}
            {own.enabled && (
              <Sections
                current={section ? `${LIST}?${section}` : LIST}
                links={[
                  [LIST, "Other nodes"],
                  [`${LIST}?notes`, "Shared notes"],
                  [`${LIST}?this`, "This node"],
                ]}
              />
            )}
            {!own.enabled || section === "this" ? (
              <ThisNode mesh={own} onSaved={mesh.refresh} />
            ) : section === "notes" ? (
              <Knowledge />
            ) : (
              <NodeList nodes={nodes} onPair={(node) => (dialog.value = node)} />
            )}
          </>
        )}
      </Await>
      {dialog.value === "address" ? (
        <ByAddress onClose={close} />
      ) : dialog.value === "invite" ? (
        <Invite onClose={close} />
      ) : (
        dialog.value && (
          <EnterCode node={dialog.value === "code" ? undefined : dialog.value} onClose={close} />
        )
      )}
    </>
  );
}

export default function Nodes({ place }: PageProps) {
  const [id] = place.parts;
  return id ? <NodePage key={id} id={id} /> : <Overview place={place} />;
}
