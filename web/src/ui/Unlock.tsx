import { useContext } from "preact/hooks";
import { api } from "../core/api";
import { Shown } from "../core/resource";
import { Dialog } from "./Dialog";
import { Field, Form, type Values } from "./Form";
import { blocked, share, type Vault } from "../core/vault";

interface Props {
  why: string;
  action: string;
  onDone: (unlocked: boolean) => void;
}

export function Unlock({ why, action, onDone }: Props) {
  async function unlock(values: Values) {
    await share(api.post<Vault>("/vault/unlock", { password: values.raw("password") }));
    onDone(true);
  }
  return (
    <Dialog title="Unlock the vault" onClose={() => onDone(false)}>
      <Form action={action} onSubmit={unlock}>
        <p>{why}</p>
        <Field name="password" label="Master password" type="password" />
      </Form>
    </Dialog>
  );
}

/** Every page that uses withVault has one of these. */
export function UnlockPrompt() {
  const shown = useContext(Shown);
  if (!blocked.value || !shown) return null;
  return (
    <Unlock
      why="The vault is locked, and this change would set, remove or redirect a stored key."
      action="Unlock and continue"
      onDone={blocked.value}
    />
  );
}
