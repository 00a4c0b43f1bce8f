import { useSignal } from "@preact/signals";
import { api, ApiError } from "../../core/api";
import { clock, plural } from "../../core/format";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Icon } from "../../ui/Icon";
import { Await, Badge, Card, Notice } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { Unlock } from "../../ui/Unlock";
import { share, useVault, vault, type Vault } from "../../core/vault";
import { Secrets } from "./Secrets";

type Step = "unlock" | "password" | "remove" | "reset";
type Closable = { onClose: () => void };

const RESET_WORDS = "erase all keys";

function SetPassword({ change, onClose }: Closable & { change: boolean }) {
  async function save(values: Values) {
    const new_password = values.raw("new_password");
    if (new_password !== values.raw("again"))
      throw new ApiError("The two passwords differ.", 422, "again");
    const password = change ? values.raw("password") : null;
    await share(api.put<Vault>("/vault/password", { password, new_password }));
    toast(change ? "Changed the master password." : "Set the master password.");
    onClose();
  }
  return (
    <Dialog
      title={change ? "Change the master password" : "Set a master password"}
      onClose={onClose}
    >
      <Form action="Save password" onSubmit={save}>
        {change && <Field name="password" label="Present password" type="password" />}
        <Field
          name="new_password"
          label="New password"
          type="password"
          hint="At least 8 characters. If it is lost, the only way back erases the stored keys."
        />
        <Field name="again" label="Repeat it" type="password" />
        <p class="muted">
          It guards changes to keys. It does not encrypt the data folder, so protect that too.
        </p>
      </Form>
    </Dialog>
  );
}

function RemovePassword({ onClose }: Closable) {
  async function remove(values: Values) {
    await share(api.delete<Vault>("/vault/password", { password: values.raw("password") }));
    toast("Removed the master password.");
    onClose();
  }
  return (
    <Dialog title="Remove the master password" onClose={onClose}>
      <Form action="Remove password" onSubmit={remove}>
        <p>The keys stay, and anyone who is signed in can then change them.</p>
        <Field name="password" label="Master password" type="password" />
      </Form>
    </Dialog>
  );
}

function Reset({ onClose }: Closable) {
  async function reset(values: Values) {
    const confirm = values.text("confirm");
    if (confirm !== RESET_WORDS) throw new ApiError(`Type “${RESET_WORDS}”.`, 422, "confirm");
    const { erased } = await share(
      api.post<Vault & { erased: { providers: number; agents: number } }>("/vault/reset", {
        confirm,
      }),
    );
    toast(
      `Erased the keys of ${plural(erased.providers, "provider")} and ${plural(erased.agents, "agent")}.`,
    );
    onClose();
  }
  return (
    <Dialog title="Emergency reset" onClose={onClose}>
      <Form onSubmit={reset}>
        <Notice tone="warn">
          This erases the master password and every key, header and secret stored for providers,
          agents, MCP servers and running missions. Keys from the engine's settings stay. It cannot
          be undone.
        </Notice>
        <Field name="confirm" label={`Type “${RESET_WORDS}” to go ahead`} />
        <div class="form-actions">
          <Button onClick={onClose}>Go back</Button>
          <Button submit kind="danger">
            Erase all keys
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}

function explain({ has_password, locks_at, lock_secs }: Vault): string {
  const idle = lock_secs % 60 ? plural(lock_secs, "second") : plural(lock_secs / 60, "minute");
  if (!has_password)
    return "Keys are never shown again. With a master password, they also cannot be changed or sent to another address without it.";
  if (!locks_at)
    return "Missions run as usual, but stored keys cannot be set, removed or sent to another address.";
  return `It locks by itself at ${clock(locks_at).slice(0, 5)}, after ${idle} with no change to a key, and whenever the engine restarts.`;
}

function State({ state }: { state: Vault }) {
  if (!state.has_password) return <Badge>No password</Badge>;
  if (!state.locked) return <Badge tone="warn">Unlocked</Badge>;
  return (
    <Badge tone="good">
      <Icon name="lock" />
      Locked
    </Badge>
  );
}

export function VaultCard() {
  const step = useSignal<Step | null>(null);
  const start = (next: Step) => () => (step.value = next);
  const close = () => (step.value = null);
  const state = vault.data.value;

  useVault();
  return (
    <Card title="Vault" actions={<span role="status">{state && <State state={state} />}</span>}>
      <Await from={vault}>
        {(state) => (
          <>
            <p class="muted">{explain(state)}</p>
            <div class="row">
              {!state.has_password ? (
                <Button icon="lock" onClick={start("password")}>
                  Set a master password
                </Button>
              ) : (
                <>
                  {state.locked ? (
                    <Button onClick={start("unlock")}>Unlock</Button>
                  ) : (
                    <Button icon="lock" onClick={() => share(api.post<Vault>("/vault/lock"))}>
                      Lock now
                    </Button>
                  )}
                  <Button onClick={start("password")}>Change password</Button>
                  <Button onClick={start("remove")}>Remove password</Button>
                </>
              )}
              <span class="grow" />
              <Button kind="quiet" onClick={start("reset")}>
                Emergency reset
              </Button>
            </div>
          </>
        )}
      </Await>
      <Secrets />
      {step.value === "unlock" && (
        <Unlock
          why="Stored keys can then be changed by anyone who is signed in, until it locks again."
          action="Unlock"
          onDone={close}
        />
      )}
      {step.value === "password" && <SetPassword change={!!state?.has_password} onClose={close} />}
      {step.value === "remove" && <RemovePassword onClose={close} />}
      {step.value === "reset" && <Reset onClose={close} />}
    </Card>
  );
}
