import { useSignal } from "@preact/signals";
import { api, path, query, type Outcome } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { words } from "../../core/format";
import { useResource } from "../../core/resource";
import { me } from "../../core/rights";
import { engineUrl } from "../../core/settings";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { Check, Field, Form, type Values } from "../../ui/Form";
import { Await, Badge, Card, Empty, Time } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { toastOutcome } from "../../ui/toast";
import { Once, type Secret } from "./Once";
import { clustersOf, RightsFields, rightsIn, type Rights } from "./Rights";

interface Person extends Rights, Outcome {
  name: string;
  disabled: boolean;
  has_password: boolean;
  signed_in_at: string | null;
  invitation?: { code: string };
}

const routeOf = ({ name }: Person) => path`/people/${name}`;

const invitationOf = ({ name, invitation }: Person): Secret => ({
  title: "Invitation link",
  about: `Send this link to ${name}, to choose a password. It works once, within three days.`,
  text: `${engineUrl.value}/#/signin${query({ invitation: invitation?.code })}`,
});

function State({ of }: { of: Person }) {
  if (of.disabled) return <Badge tone="bad">Disabled</Badge>;
  return of.has_password ? <Badge tone="good">Active</Badge> : <Badge tone="warn">Invited</Badge>;
}

interface EditorProps {
  person?: Person;
  onSaved: (saved: Person) => void;
  onClose: () => void;
}

function Editor({ person, onSaved, onClose }: EditorProps) {
  async function save(values: Values) {
    const rights = rightsIn(values);
    const saved = await (person
      ? api.put<Person>(routeOf(person), { ...rights, disabled: values.checked("disabled") })
      : api.post<Person>("/people", { ...rights, name: values.text("name") }));
    toastOutcome(`Saved ${saved.name}.`, saved);
    onSaved(saved);
  }

  return (
    <Dialog title={person?.name ?? "Add a person"} onClose={onClose}>
      <Form action={person ? "Save" : "Add and invite"} onSubmit={save}>
        {!person && (
          <Field
            name="name"
            label="Name"
            hint="What they sign in with. An e-mail address will do."
          />
        )}
        <RightsFields of={person ?? { role: "viewer", clusters: null }} all="All" />
        {person && (
          <Check
            name="disabled"
            label="Disabled"
            hint="Ends their sessions, and stops their tokens while it lasts."
            checked={person.disabled}
          />
        )}
      </Form>
    </Dialog>
  );
}

export function People() {
  const people = useResource(() => api.get<Person[]>("/people"), [], { on: [CHANGED] });
  const editing = useSignal<{ person?: Person } | null>(null);
  const invitation = useSignal<Secret | null>(null);

  function conclude(saved: Person) {
    editing.value = null;
    if (saved.invitation) invitation.value = invitationOf(saved);
    void people.refresh();
  }
  async function reset(person: Person) {
    const question = {
      title: `Reset the password of ${person.name}?`,
      text: "Their password and sessions end now. You get a link at which they choose another. Their tokens go on working.",
      action: "Reset",
    };
    if (!person.has_password || (await confirm(question)))
      conclude(await api.post<Person>(`${routeOf(person)}/reset`));
  }
  async function remove(person: Person) {
    const text =
      "Their sessions and tokens end now, and the schedules that they worked on are switched off. Their missions go on.";
    if (!(await confirm({ title: `Remove ${person.name}?`, text, action: "Remove" }))) return;
    toastOutcome(`Removed ${person.name}.`, await api.delete(routeOf(person)));
    await people.refresh();
  }

  const actions = (person: Person) =>
    person.name !== me.value.person && (
      <>
        {!person.disabled && (
          <Button
            kind="quiet"
            icon="lock"
            label={`${person.has_password ? "Reset the password of" : "Invite again"} ${person.name}`}
            onClick={() => reset(person)}
          />
        )}
        <Button
          kind="quiet"
          icon="edit"
          label={`Edit ${person.name}`}
          onClick={() => (editing.value = { person })}
        />
        <Button
          kind="quiet"
          icon="trash"
          label={`Remove ${person.name}`}
          onClick={() => remove(person)}
        />
      </>
    );
  const add = (
    <Button kind="primary" icon="plus" onClick={() => (editing.value = {})}>
      Add a person
    </Button>
  );

  return (
    <Card flush title="Who can sign in" actions={add}>
      <Await from={people}>
        {(rows) => (
          <Table<Person>
            label="People"
            rows={rows}
            keyOf={({ name }) => name}
            empty={
              <Empty icon="people" title="Nobody has a name here yet">
                Add people, so that each has only the rights that they need and the audit log says
                who acted.
              </Empty>
            }
            columns={[
              { title: "Name", kind: "main", cell: ({ name }) => name },
              { title: "Role", cell: ({ role }) => words(role) },
              { title: "Clusters", minor: true, cell: clustersOf },
              { title: "State", minor: true, cell: (person) => <State of={person} /> },
              {
                title: "Last sign-in",
                minor: true,
                cell: ({ signed_in_at }) => (signed_in_at ? <Time at={signed_in_at} /> : "Never"),
              },
              { title: "Actions", kind: "actions", cell: actions },
            ]}
          />
        )}
      </Await>
      {editing.value && (
        <Editor {...editing.value} onSaved={conclude} onClose={() => (editing.value = null)} />
      )}
      {invitation.value && (
        <Once secret={invitation.value} onClose={() => (invitation.value = null)} />
      )}
    </Card>
  );
}
