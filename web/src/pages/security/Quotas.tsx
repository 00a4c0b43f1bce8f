import { useSignal } from "@preact/signals";
import { api, path } from "../../core/api";
import { agentName, clusterName, MISSION_EVENTS } from "../../core/engine";
import { count, money, PERIODS } from "../../core/format";
import { useResource } from "../../core/resource";
import type { Period } from "../../core/types";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, Card, Empty, Meter, Time } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";
import { toast } from "../../ui/toast";

interface Quota {
  entity_id: string;
  budget_usd: number | null;
  used_usd: number;
  held_usd: number;
  budget_tokens: number | null;
  used_tokens: number;
  reset_period: Period;
  next_reset_at: string | null;
}

interface Holders {
  title: string;
  noun: string;
  nameOf: (id: string) => string;
  load: () => Promise<Quota[]>;
  routeOf: (id: string) => string;
}

const AGENTS: Holders = {
  title: "Agents",
  noun: "Agent",
  nameOf: agentName,
  load: async () =>
    (await api.get<{ agent_quotas: Quota[] }>("/oversight/security/quotas")).agent_quotas,
  routeOf: (id) => path`/oversight/security/quotas/${id}`,
};

const CLUSTERS: Holders = {
  title: "Clusters",
  noun: "Cluster",
  nameOf: clusterName,
  load: async () =>
    (await api.get<{ quotas: Quota[] }>("/oversight/security/missions/quotas")).quotas,
  routeOf: (id) => path`/oversight/security/missions/${id}/quota`,
};

interface UseProps {
  label: string;
  used: number;
  cap: number | null;
  format: (amount: number) => string;
}

function Use({ label, used, cap, format }: UseProps) {
  return (
    <div class="security-use">
      <span>
        {format(used)} <span class="muted">{cap === null ? "· no cap" : `of ${format(cap)}`}</span>
      </span>
      {cap !== null && <Meter label={label} used={used} of={cap} />}
    </div>
  );
}

interface EditorProps {
  quota: Quota;
  name: string;
  onSave: (values: Values) => Promise<void>;
  onClose: () => void;
}

function Editor({ quota, name, onSave, onClose }: EditorProps) {
  const held = quota.held_usd > 0 ? `, ${money(quota.held_usd)} held for calls under way` : "";
  return (
    <Dialog title={`Quota for ${name}`} onClose={onClose}>
      <Form action="Save" buttons={<Button onClick={onClose}>Cancel</Button>} onSubmit={onSave}>
        <p class="muted">Leave a cap empty for no limit. A cap of 0 allows nothing.</p>
        <Field
          name="budget_usd"
          label="Dollars"
          type="number"
          value={quota.budget_usd}
          placeholder="No cap"
          hint={`${money(quota.used_usd)} spent${held}.`}
        />
        <Field
          name="budget_tokens"
          label="Tokens"
          type="number"
          value={quota.budget_tokens}
          placeholder="No cap"
          hint={`${count(quota.used_tokens)} used.`}
        />
        <Field
          name="reset_period"
          label="Start again from zero"
          options={PERIODS}
          value={quota.reset_period}
          hint="Days and months begin at midnight UTC."
        />
      </Form>
    </Dialog>
  );
}

function QuotaTable({ title, noun, nameOf, load, routeOf }: Holders) {
  const quotas = useResource(load, [], { on: MISSION_EVENTS, every: 30_000 });
  const editing = useSignal<Quota | null>(null);
  const name = (quota: Quota) => nameOf(quota.entity_id);

  async function save(quota: Quota, values: Values) {
    await api.put(routeOf(quota.entity_id), {
      budget_usd: values.number("budget_usd"),
      budget_tokens: values.number("budget_tokens"),
      reset_period: values.text("reset_period"),
    });
    await quotas.refresh();
    editing.value = null;
    toast(`Saved the quota for ${name(quota)}.`);
  }

  const columns: Column<Quota>[] = [
    { title: noun, kind: "main", cell: name },
    {
      title: "Dollars",
      cell: (row) => (
        <Use
          label={`Dollars spent by ${name(row)}`}
          used={row.used_usd}
          cap={row.budget_usd}
          format={money}
        />
      ),
    },
    {
      title: "Tokens",
      minor: true,
      cell: (row) => (
        <Use
          label={`Tokens used by ${name(row)}`}
          used={row.used_tokens}
          cap={row.budget_tokens}
          format={count}
        />
      ),
    },
    {
      title: "Resets",
      minor: true,
      cell: ({ reset_period, next_reset_at }) => (
        <div class="security-period muted">
          {PERIODS.find(([period]) => period === reset_period)?.[1]}
          {next_reset_at && [", next ", <Time at={next_reset_at} />]}
        </div>
      ),
    },
    {
      title: "Edit",
      kind: "actions",
      cell: (row) => (
        <Button
          needs="admin"
          kind="quiet"
          icon="edit"
          label={`Edit the quota for ${name(row)}`}
          onClick={() => (editing.value = row)}
        />
      ),
    },
  ];
  const edited = editing.value;

  return (
    <Card title={title} flush>
      <Await from={quotas}>
        {(rows) => (
          <Table
            label={title}
            columns={columns}
            rows={rows}
            keyOf={(row) => row.entity_id}
            empty={<Empty title={`There are no ${title.toLowerCase()}`} />}
          />
        )}
      </Await>
      {edited && (
        <Editor
          quota={edited}
          name={name(edited)}
          onSave={(values) => save(edited, values)}
          onClose={() => (editing.value = null)}
        />
      )}
    </Card>
  );
}

export function Quotas() {
  return (
    <>
      <p class="muted">
        A model is called only if the most that the call could cost fits the caps of its agent,
        cluster and mission.
      </p>
      <QuotaTable {...AGENTS} />
      <QuotaTable {...CLUSTERS} />
    </>
  );
}
