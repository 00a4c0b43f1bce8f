import { useSignal } from "@preact/signals";
import { api, path } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { words } from "../../core/format";
import { useResource } from "../../core/resource";
import { may, me } from "../../core/rights";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { Check, Field, Form, type Values } from "../../ui/Form";
import { Await, Badge, Card, Empty, Time } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { Once, type Secret } from "./Once";
import { clustersOf, RightsFields, rightsIn, type Rights } from "./Rights";

interface Token extends Rights {
  id: string;
  name: string;
  person: string | null;
  expires_at: string | null;
  expired: boolean;
  last_used_at: string | null;
}

const DAY_SECS = 86_400;
const LIFETIMES = [
  ["7", "In 7 days"],
  ["30", "In 30 days"],
  ["90", "In 90 days"],
  ["365", "In a year"],
  ["0", "Never"],
] as const;

function NewToken({ onMade, onClose }: { onMade: (token: string) => void; onClose: () => void }) {
  async function make(values: Values) {
    const { token } = await api.post<{ token: string }>("/tokens", {
      ...rightsIn(values),
      name: values.text("name"),
      expires_in_secs: Number(values.text("days")) * DAY_SECS || null,
      shared: values.checked("shared"),
    });
    onMade(token);
  }

  return (
    <Dialog title="New API token" onClose={onClose}>
      <Form action="Make token" onSubmit={make}>
        <Field name="name" label="Name" placeholder="nightly-ci" hint="The audit log shows it." />
        <RightsFields
          of={{ role: "viewer", clusters: null }}
          all={me.value.clusters ? "All of yours" : "All"}
        />
        <Field name="days" label="Expires" value="90" options={LIFETIMES} />
        {may("admin") && me.value.person && (
          <Check name="shared" label="Nobody's" hint="It goes on working if you are removed." />
        )}
      </Form>
    </Dialog>
  );
}

function expiry({ expired, expires_at }: Token) {
  if (expired) return <Badge tone="bad">Expired</Badge>;
  return expires_at ? new Date(expires_at).toLocaleDateString() : "Never";
}

export function Tokens() {
  const tokens = useResource(() => api.get<Token[]>("/tokens"), [], { on: [CHANGED] });
  const making = useSignal(false);
  const made = useSignal<Secret | null>(null);

  function show(text: string) {
    making.value = false;
    made.value = { title: "Your token", about: "Keep it now: it is not shown again.", text };
    void tokens.refresh();
  }
  async function revoke({ id, name }: Token) {
    const text = "Whatever uses it stops working at once.";
    if (!(await confirm({ title: `Revoke ${name}?`, text, action: "Revoke" }))) return;
    await api.delete(path`/tokens/${id}`);
    await tokens.refresh();
  }

  const add = (
    <Button icon="plus" onClick={() => (making.value = true)}>
      New token
    </Button>
  );
  return (
    <Card flush title="API tokens" actions={add}>
      <Await from={tokens}>
        {(rows) => (
          <Table<Token>
            label="API tokens"
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty icon="lock" title="No tokens">
                Give each script or program its own, with the least that it needs.
              </Empty>
            }
            columns={[
              { title: "Name", kind: "main", cell: ({ name }) => name },
              { title: "Owner", minor: true, cell: ({ person }) => person ?? "Nobody" },
              { title: "Role", cell: ({ role }) => words(role) },
              {
                title: "Clusters",
                minor: true,
                cell: (token) =>
                  token.person && !token.clusters ? "Its owner’s" : clustersOf(token),
              },
              { title: "Expires", minor: true, cell: expiry },
              {
                title: "Last used",
                minor: true,
                cell: ({ last_used_at }) => (last_used_at ? <Time at={last_used_at} /> : "Never"),
              },
              {
                title: "Actions",
                kind: "actions",
                cell: (token) => (
                  <Button
                    kind="quiet"
                    icon="trash"
                    label={`Revoke ${token.name}`}
                    onClick={() => revoke(token)}
                  />
                ),
              },
            ]}
          />
        )}
      </Await>
      {making.value && <NewToken onMade={show} onClose={() => (making.value = false)} />}
      {made.value && <Once secret={made.value} onClose={() => (made.value = null)} />}
    </Card>
  );
}
