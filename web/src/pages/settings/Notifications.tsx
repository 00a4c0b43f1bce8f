import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { useResource } from "../../core/resource";
import { engineUrl } from "../../core/settings";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Await, Badge, Card, Notice, Time } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { ChannelDialog } from "./ChannelDialog";
import { CHANNELS, events, kinds, type Channel } from "./channels";

const REFRESH_MS = 10_000;

interface RowProps {
  channel: Channel;
  refresh: () => Promise<void>;
  onEdit: () => void;
}

function Row({ channel, refresh, onEdit }: RowProps) {
  const route = `${CHANNELS}/${channel.id}`;
  const { last_delivery_at: delivered, last_error_at: failed } = channel;

  async function test() {
    const outcome = await api.post<{ message: string }>(`${route}/test`).finally(refresh);
    toast(outcome.message);
  }

  async function remove() {
    const text = "Notices that wait for it are dropped.";
    if (!(await confirm({ title: `Delete ${channel.name}?`, text, action: "Delete" }))) return;
    await api.delete(route);
    await refresh();
  }

  return (
    <div class="settings-channel" role="group" aria-label={channel.name}>
      <div class="row">
        <strong>{channel.name}</strong>
        <Badge>{kinds[channel.kind]}</Badge>
        {!channel.enabled && <Badge tone="warn">Off</Badge>}
        <span class="grow" />
        <div class="row">
          <Button onClick={test}>Send a test</Button>
          <Button kind="quiet" icon="edit" label="Edit" onClick={onEdit} />
          <Button kind="quiet" icon="trash" label="Delete" onClick={remove} />
        </div>
      </div>
      <span>{channel.target || "DISCORD_WEBHOOK"}</span>
      <span class="muted">
        {channel.events.map((event) => events[event] ?? event).join(" · ") || "No events"}
      </span>
      <span class="muted">
        Last delivery: {delivered ? <Time at={delivered} /> : "none yet"}
        {channel.waiting > 0 && ` · ${channel.waiting} waiting for the next message`}
      </span>
      {failed && (
        <Notice tone={delivered && delivered > failed ? "plain" : "warn"}>
          Last error, <Time at={failed} />: {channel.last_error}
        </Notice>
      )}
    </div>
  );
}

export function Notifications() {
  const channels = useResource(() => api.get<Channel[]>(CHANNELS), [engineUrl.value], {
    every: REFRESH_MS,
  });
  const editing = useSignal<{ channel?: Channel } | null>(null);
  const add = (
    <Button icon="plus" onClick={() => (editing.value = {})}>
      Add channel
    </Button>
  );

  return (
    <Card title="Notifications" actions={add}>
      <p class="muted">
        Hear by Discord, email or webhook when a mission needs you, fails or runs out of budget.
      </p>
      <Await from={channels}>
        {(rows) =>
          rows.map((channel) => (
            <Row
              key={channel.id}
              channel={channel}
              refresh={channels.refresh}
              onEdit={() => (editing.value = { channel })}
            />
          ))
        }
      </Await>
      {editing.value && (
        <ChannelDialog
          channel={editing.value.channel}
          onSaved={channels.refresh}
          onClose={() => (editing.value = null)}
        />
      )}
    </Card>
  );
}
