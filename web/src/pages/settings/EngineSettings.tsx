import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { useResource } from "../../core/resource";
import { engineUrl } from "../../core/settings";
import { Finder } from "../../ui/Finder";
import { Await, Badge, Card, Empty } from "../../ui/parts";
import { Table, type Column } from "../../ui/Table";

interface Setting {
  name: string;
  description: string;
  default: string | null;
  isSet: boolean;
}

const columns: Column<Setting>[] = [
  {
    title: "Setting",
    kind: "main",
    cell: ({ name, description }) => (
      <div class="settings-about">
        <code>{name}</code>
        <small class="muted">{description}</small>
      </div>
    ),
  },
  { title: "Default", minor: true, cell: (setting) => <code>{setting.default ?? "–"}</code> },
  {
    title: "State",
    cell: ({ isSet }) =>
      isSet ? <Badge tone="good">Set</Badge> : <span class="muted">Not set</span>,
  },
];

export function EngineSettings() {
  const schema = useResource(
    () => api.get<{ variables: Setting[] }>("/env-schema"),
    [engineUrl.value],
  );
  const search = useSignal("");
  const matches = ({ name, description }: Setting) =>
    `${name} ${description}`.toLowerCase().includes(search.value.trim().toLowerCase());

  return (
    <Card
      flush
      title="The engine's settings"
      actions={<Finder label="Find a setting" text={search} />}
    >
      <p class="settings-note muted">
        To change one, edit <code>.env</code> and restart the engine. It tells which are set, and
        never their values.
      </p>
      <Await from={schema}>
        {({ variables }) => (
          <Table
            label="The engine's settings"
            columns={columns}
            rows={variables.filter(matches).sort((a, b) => Number(b.isSet) - Number(a.isSet))}
            keyOf={(setting) => setting.name}
            empty={<Empty icon="search" title="No setting matches" />}
          />
        )}
      </Await>
    </Card>
  );
}
