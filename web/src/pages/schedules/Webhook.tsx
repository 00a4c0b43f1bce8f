import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { engineUrl } from "../../core/settings";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Card, Notice } from "../../ui/parts";
import { jobPath, type Job } from "./jobs";

export function Webhook({ job: { id, has_webhook } }: { job: Job }) {
  const secret = useSignal("");
  const route = `${jobPath(id)}/webhook`;
  const text = "Programs that use the present secret can no longer run this job.";

  async function open() {
    if (has_webhook && !(await confirm({ title: "Replace the secret?", text, action: "Replace" })))
      return;
    secret.value = (await api.post<{ secret: string }>(route)).secret;
  }

  async function close() {
    if (!(await confirm({ title: "Remove the webhook?", text, action: "Remove" }))) return;
    await api.delete(route);
    secret.value = "";
  }

  const actions = (
    <>
      <Button needs="operator everywhere" onClick={open}>
        {has_webhook ? "New secret" : "Add webhook"}
      </Button>
      {has_webhook && (
        <Button needs="operator everywhere" icon="trash" label="Remove webhook" onClick={close} />
      )}
    </>
  );
  return (
    <Card title="Webhook" actions={actions}>
      <p class="muted">
        Lets another program run this job, with a{" "}
        <a href={href("docs", "schedules", "webhooks")}>signed request</a>.
      </p>
      {has_webhook && (
        <code class="job-copy">{`${engineUrl.value}/v1/continuity/hooks/${id}`}</code>
      )}
      {secret.value && (
        <Notice tone="warn">
          Copy this secret now. It is not shown again.
          <code class="job-copy">{secret.value}</code>
        </Notice>
      )}
    </Card>
  );
}
