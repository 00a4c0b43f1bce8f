import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { actorName, may, me } from "../../core/rights";
import { signOut } from "../../core/session";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { NewPassword } from "../../ui/NewPassword";
import { PageHead } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { People } from "./People";
import { clustersOf } from "./Rights";
import { Tokens } from "./Tokens";

function ChangePassword({ onClose }: { onClose: () => void }) {
  async function change(values: Values) {
    const body = { password: values.raw("password"), new_password: values.raw("new_password") };
    await api.put("/auth/password", body);
    toast("Changed your password, and ended your other sessions.");
    onClose();
  }

  return (
    <Dialog title="Change your password" onClose={onClose}>
      <Form action="Change password" onSubmit={change}>
        <Field name="password" label="Present password" type="password" fill="current-password" />
        <NewPassword />
      </Form>
    </Dialog>
  );
}

export default function PeoplePage() {
  const changing = useSignal(false);
  const { actor, person, role, clusters, is_session } = me.value;
  const who = actor === "operator" ? "with the access token" : `as ${actorName(actor)}`;

  return (
    <>
      <PageHead
        title="People"
        about={`You are signed in ${who}, with the role ${role}${clusters ? `, in ${clustersOf(me.value)}` : ""}.`}
      >
        {person && is_session && (
          <Button onClick={() => (changing.value = true)}>Change password</Button>
        )}
        <Button onClick={signOut}>Sign out</Button>
      </PageHead>
      {may("admin") && <People />}
      {(may("admin") || is_session) && <Tokens />}
      {changing.value && <ChangePassword onClose={() => (changing.value = false)} />}
    </>
  );
}
