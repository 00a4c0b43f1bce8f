import { useSignal } from "@preact/signals";
import { api, query } from "../../core/api";
import { plural } from "../../core/format";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { Exact, spelled } from "../../ui/Exact";
import { Await, Badge, Card, Empty, Notice, Time } from "../../ui/parts";
import { Contents, Sentences } from "./Contents";
import { Export } from "./Export";
import { FirstTask } from "./FirstTask";
import { Offer } from "./Offer";
import { heldFor, installedRoute, originOf, refreshTeams, useInstalled } from "./templates";
import type { Template } from "./templates";

interface Removal {
  message: string;
  kept: string[];
}

function One({ template, onRemoved }: { template: Template; onRemoved: (how: Removal) => void }) {
  const { cluster_id: cluster, agents, schedules, version } = template;
  const name = spelled(template.name);
  const open = useSignal<"contents" | "upgrade" | "export" | null>(null);
  const close = () => (open.value = null);
  const held = heldFor((other) => other.cluster_id === cluster);

  async function uninstall() {
    const agreed = await confirm({
      title: `Uninstall ${name}?`,
      text: `Its cluster, all that the cluster remembers, its ${plural(agents.length, "agent")} and what came with them are deleted, with any changes that you made to them. Missions and the files that they wrote stay.`,
      action: "Uninstall",
    });
    if (!agreed) return;
    onRemoved(await api.delete<Removal>(installedRoute(cluster)));
    await refreshTeams();
  }

  return (
    <div role="group" aria-label={name}>
      <Card
        title={<a href={href("missions") + query({ cluster })}>{name}</a>}
        actions={[
          held && <Badge tone="warn">An upgrade waits for approval</Badge>,
          version && <Badge>{version}</Badge>,
        ]}
      >
        <div class="stack template-contents">
          <small class="muted">
            <Exact text={originOf(template)} /> · cluster {cluster} · installed{" "}
            <Time at={template.installed_at!} />
          </small>
          <div class="row template-links">
            {agents.map(({ id, name }) => (
              <a key={id} href={href("hierarchy", id)}>
                {name}
              </a>
            ))}
            <a href={href("workspaces", cluster)}>Files</a>
            {schedules.map(
              ({ id, name }) =>
                id && (
                  <a key={id} href={href("schedules", id)}>
                    Schedule: {name}
                  </a>
                ),
            )}
          </div>
          <FirstTask {...template} />
          <div class="row">
            <Button onClick={() => (open.value = "contents")}>Contents</Button>
            <Button onClick={() => (open.value = "upgrade")}>Look for an upgrade</Button>
            <Button onClick={() => (open.value = "export")}>Export</Button>
            <Button kind="danger" onClick={uninstall}>
              Uninstall
            </Button>
          </div>
        </div>
      </Card>
      {open.value === "contents" && (
        <Dialog kind="drawer" title={name} onClose={close}>
          <Contents template={template} />
        </Dialog>
      )}
      {open.value === "upgrade" && (
        <Offer upgrade source={template} cluster={cluster} onClose={close} />
      )}
      {open.value === "export" && <Export clusterId={cluster} onClose={close} />}
    </div>
  );
}

export function Installed() {
  const installed = useInstalled();
  const removal = useSignal<Removal | null>(null);

  function removed(how: Removal) {
    removal.value = how;
    void installed.refresh();
  }

  return (
    <>
      {removal.value && (
        <Notice tone="good">
          <span role="status">{removal.value.message}</span>
          <Sentences title="What stays" of={removal.value.kept} />
        </Notice>
      )}
      <Await from={installed}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon="box" title="No template is installed">
              <Button href={href("templates")}>Browse the store</Button>
            </Empty>
          ) : (
            all.map((one) => <One key={one.cluster_id} template={one} onRemoved={removed} />)
          )
        }
      </Await>
    </>
  );
}
