/** The two halves of pairing, and the terms that each side sets. */
import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { clusters } from "../../core/engine";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Check, Field, Form, type Values } from "../../ui/Form";
import { toast } from "../../ui/toast";
import { nodeRoute, type MeshNode, type Terms } from "./mesh";

type Closing = { onClose: () => void };

export const ALLOWANCES: Record<string, [label: string, short: string]> = {
  status: ["See this node's agents, and its missions' titles", "see agents and missions"],
  knowledge: ["Exchange shared notes", "exchange notes"],
  tasks: ["Send tasks to one cluster", "send tasks"],
  pulls: ["Pull models onto this node", "pull models"],
};

const USUAL: Terms = { allow: ["status", "knowledge"], cluster_id: null, budget_usd: null };

const termsFrom = (values: Values): Terms => ({
  allow: values.list("allow"),
  cluster_id: values.text("cluster_id") || null,
  budget_usd: values.number("budget_usd"),
});

function TermsFields({ terms = USUAL }: { terms?: Terms }) {
  const tasks = useSignal(terms.allow.includes("tasks"));
  const open = (clusters.data.value ?? []).filter((cluster) => !cluster.private);
  return (
    <>
      <fieldset
        class="node-terms"
        onChange={({ currentTarget }) =>
          (tasks.value = currentTarget.querySelector("[value=tasks]:checked") !== null)
        }
      >
        <legend>The other node may</legend>
        {Object.entries(ALLOWANCES).map(([name, [label]]) => (
          <Check
            key={name}
            name="allow"
            value={name}
            label={label}
            checked={terms.allow.includes(name)}
          />
        ))}
      </fieldset>
      {tasks.value && (
        <>
          <Field
            name="cluster_id"
            label="Cluster for its tasks"
            value={terms.cluster_id}
            options={[["", "Choose one"], ...open.map(({ id, name }) => [id, name] as const)]}
            hint="Its tasks go to this cluster's members, and can read this cluster's files and memory."
          />
          <Field
            name="budget_usd"
            label="Most for each task, in dollars"
            type="number"
            value={terms.budget_usd}
            hint="The agent's and the cluster's budgets hold too."
          />
        </>
      )}
    </>
  );
}

export function Invite({ onClose }: Closing) {
  const code = useSignal("");
  async function make(values: Values) {
    code.value = (await api.post<{ code: string }>("/mesh/invitations", termsFrom(values))).code;
  }
  return (
    <Dialog title="Invite a node" onClose={onClose}>
      {code.value ? (
        <>
          <p>
            On the other node, open Nodes, choose <strong>Enter a code</strong> and paste this. It
            works once, within 15 minutes. Keep it from anyone else.
          </p>
          <output class="node-code mono" aria-label="Pairing code">
            {code.value}
          </output>
          <div class="form-actions">
            {/* A page on plain HTTP has no clipboard, but one click selects the code. */}
            {isSecureContext && (
              <Button
                onClick={() =>
                  navigator.clipboard.writeText(code.value).then(() => toast("Copied."))
                }
              >
                Copy
              </Button>
            )}
            <Button kind="primary" onClick={onClose}>
              Done
            </Button>
          </div>
        </>
      ) : (
        <Form
          action="Make a code"
          onSubmit={make}
          buttons={<Button onClick={onClose}>Cancel</Button>}
        >
          <TermsFields />
        </Form>
      )}
    </Dialog>
  );
}

export function EnterCode({ node, onClose }: Closing & { node?: MeshNode }) {
  async function pair(values: Values) {
    const body = {
      code: values.text("code"),
      address: values.text("address"),
      ...termsFrom(values),
    };
    toast(`Paired with ${(await api.post<{ name: string }>("/mesh/pair", body)).name}.`);
    onClose();
  }
  return (
    <Dialog title={node ? `Pair with ${node.name}` : "Enter a code"} onClose={onClose}>
      <Form action="Pair" onSubmit={pair} buttons={<Button onClick={onClose}>Cancel</Button>}>
        <Field name="code" label="Pairing code" hint="From Invite a node, on the other node." />
        <Field
          name="address"
          label="Its address"
          value={node?.address}
          placeholder="192.168.1.20:8000"
          hint="Not needed if it has been discovered."
        />
        <TermsFields />
      </Form>
    </Dialog>
  );
}

export function EditPairing({ node, onClose }: Closing & { node: MeshNode }) {
  async function save(values: Values) {
    await api.put(nodeRoute(node.id), { address: values.text("address"), ...termsFrom(values) });
    onClose();
  }
  return (
    <Dialog title={`Pairing with ${node.name}`} onClose={onClose}>
      <Form action="Save" onSubmit={save} buttons={<Button onClick={onClose}>Cancel</Button>}>
        <Field name="address" label="Its address" value={node.address} />
        <TermsFields terms={node.terms ?? undefined} />
      </Form>
    </Dialog>
  );
}

export function Unpair({
  node,
  onClose,
  onDone,
}: Closing & { node: MeshNode; onDone: () => void }) {
  async function unpair(values: Values) {
    await api.delete(`${nodeRoute(node.id)}?forget=${values.checked("forget")}`);
    toast(`${node.name} is unpaired.`);
    onDone();
  }
  return (
    <Dialog title={`Unpair ${node.name}?`} onClose={onClose}>
      <Form action="Unpair" onSubmit={unpair} buttons={<Button onClick={onClose}>Go back</Button>}>
        <p>Its requests are refused from now on. Missions that it has started here go on.</p>
        <Check name="forget" label="Also delete its notes, and refuse them from other nodes" />
      </Form>
    </Dialog>
  );
}
