import { useSignal } from "@preact/signals";
import { link } from "../../core/live";
import { signIn, signOut } from "../../core/session";
import { connection, engineUrl } from "../../core/settings";
import { Button } from "../../ui/Button";
import { Field, Form, type Values } from "../../ui/Form";
import { Card } from "../../ui/parts";
import { toast } from "../../ui/toast";

const states = {
  online: "Connected to",
  connecting: "Connecting to",
  offline: "Trying to reach",
};

export function Connection() {
  // A new form after each sign-in, so that the token does not stay in the page.
  const signIns = useSignal(0);

  async function connect(values: Values) {
    await signIn(values.text("url"), values.text("token"));
    signIns.value++;
    toast(`Signed in to ${engineUrl.value}.`);
  }

  return (
    <Card title="Connection" actions={<Button onClick={signOut}>Sign out</Button>}>
      <p class="muted">
        {states[link.value]} <code>{engineUrl.value}</code>
      </p>
      <Form key={signIns.value} action="Connect" onSubmit={connect}>
        <div class="grid settings-pair">
          <Field
            name="url"
            label="Engine URL"
            value={connection.value.url}
            placeholder={location.origin}
            hint="Empty for the engine that served this page."
          />
          <Field
            name="token"
            label="Access token"
            type="password"
            hint="It is exchanged for a session, and not kept in this browser. An API token is kept."
          />
        </div>
      </Form>
    </Card>
  );
}
