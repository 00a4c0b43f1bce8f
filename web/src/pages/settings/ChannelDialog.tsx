import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Check, Field, Form, type Values } from "../../ui/Form";
import { toastOutcome } from "../../ui/toast";
import { CHANNELS, events, kinds, type Channel, type Kind } from "./channels";

const targets: Record<Kind, [label: string, hint: string]> = {
  discord: ["Webhook URL", "From the Discord channel's Integrations. Empty uses DISCORD_WEBHOOK."],
  email: ["Addresses", "With commas between. Mail goes through SMTP_URL."],
  webhook: ["URL", "It gets signed JSON. The signing secret is shown once you save."],
};

interface Props {
  channel?: Channel;
  onSaved: () => Promise<void>;
  onClose: () => void;
}

export function ChannelDialog({ channel, onSaved, onClose }: Props) {
  const kind = useSignal<Kind>(channel?.kind ?? "discord");
  const secret = useSignal<string | undefined>(undefined);
  const [label, hint] = targets[kind.value];
  const sealed = channel?.target && channel.kind !== "email";

  async function save(values: Values) {
    const body = {
      name: values.text("name") || kinds[kind.value],
      target: values.text("target"),
      events: values.list("events"),
      enabled: values.checked("enabled"),
      quiet_secs: values.number("quiet_secs"),
    };
    const saved = await (channel
      ? api.put<Channel>(`${CHANNELS}/${channel.id}`, body)
      : api.post<Channel>(CHANNELS, { ...body, kind: kind.value }));
    await onSaved();
    toastOutcome("Saved the channel.", saved);
    secret.value = saved.secret;
    if (!saved.secret) onClose();
  }

  if (secret.value)
    return (
      <Dialog title="Signing secret" onClose={onClose}>
        <p>Give this to the receiver, so that it can check each message. It is not shown again.</p>
        <code class="settings-secret">{secret.value}</code>
        <div class="form-actions">
          <Button kind="primary" onClick={onClose}>
            Done
          </Button>
        </div>
      </Dialog>
    );
  return (
    <Dialog title={channel ? "Edit channel" : "New channel"} onClose={onClose}>
      <Form action="Save channel" onSubmit={save}>
        <Field
          name="kind"
          label="Kind"
          options={Object.entries(kinds)}
          value={kind.value}
          disabled={channel !== undefined}
          onInput={(value) => (kind.value = value as Kind)}
        />
        <Field name="name" label="Name" value={channel?.name} placeholder={kinds[kind.value]} />
        <Field
          name="target"
          label={label}
          value={channel?.target}
          hint={sealed ? "The rest of it is sealed. Leave this as it is to keep it." : hint}
        />
        <div class="stack" role="group" aria-label="Tell it when">
          <strong>Tell it when</strong>
          {Object.entries(events).map(([event, text]) => (
            <Check
              key={event}
              name="events"
              value={event}
              label={text}
              checked={channel?.events.includes(event) ?? true}
            />
          ))}
        </div>
        <Field
          name="quiet_secs"
          type="number"
          label="Seconds between messages"
          value={channel?.quiet_secs ?? 60}
          hint="What happens meanwhile is gathered into one message."
        />
        <Check name="enabled" label="Switched on" checked={channel?.enabled ?? true} />
      </Form>
    </Dialog>
  );
}
