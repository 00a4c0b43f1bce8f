/** A template or an upgrade, from its preview until it is installed. What is installed is what was
 * shown: the preview's digest goes with the request. */
import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { api, asApiError, type ApiError } from "../../core/api";
import { plural } from "../../core/format";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { spelled } from "../../ui/Exact";
import { Notice } from "../../ui/parts";
import { ApprovalCard } from "../oversight/ApprovalCard";
import { Contents } from "./Contents";
import { FirstTask } from "./FirstTask";
import { Progress } from "./Progress";
import { heldFor, installedRoute, isFetched, refreshTeams, ROUTE } from "./templates";
import { sameSource, useInstalled } from "./templates";
import type { Installing, Source, Template } from "./templates";

interface Props {
  source: Source;
  /** The cluster to make, if not the template's own choice; or the one to upgrade. */
  cluster?: string;
  upgrade?: boolean;
  /** What to offer once it is installed, in place of its first task. */
  next?: (template: Template) => ComponentChildren;
  onClose: () => void;
}

function requestOf({ source, cluster, upgrade }: Props) {
  const body = { repository_url: source.repository_url, path: source.path, cluster_id: cluster };
  const upgrading = `${installedRoute(cluster ?? "")}/upgrade`;
  return {
    preview: () =>
      upgrade
        ? api.post<Template>(upgrading, { preview: true })
        : api.post<Template>(`${ROUTE}/preview`, body),
    install: ({ digest }: Template) =>
      upgrade
        ? api.post<Installing>(upgrading, { digest })
        : api.post<Installing>(`${ROUTE}/install`, { ...body, digest }),
  };
}

function Done({ template, next }: Pick<Props, "next"> & { template: Template }) {
  return (
    <>
      <Notice tone="good">
        <span role="status">
          Installed: {plural(template.agents.length, "agent")}, in the cluster {template.cluster_id}
          .
        </span>
      </Notice>
      {next?.(template) ?? (
        <>
          <FirstTask {...template} />
          <div class="row">
            <Button href={href("hierarchy", template.lead)}>Meet the team</Button>
            <Button href={href("workspaces", template.cluster_id)}>Its files</Button>
            <Button href={href("templates", "installed")}>All installed</Button>
          </div>
        </>
      )}
    </>
  );
}

export function Offer(props: Props) {
  const { source, upgrade } = props;
  const request = requestOf(props);
  const installed = useInstalled();
  const preview = useSignal<Template | null>(null);
  const doing = useSignal<string | null>(null);
  const error = useSignal<ApiError | null>(null);
  const template = preview.value;

  async function attempt(what: string, work: () => Promise<unknown>) {
    [doing.value, error.value] = [what, null];
    await work().catch((failure: unknown) => (error.value = asApiError(failure)));
    doing.value = null;
  }

  const read = () =>
    attempt(isFetched(source) ? "Fetching the repository" : "Reading the template", async () => {
      preview.value = null;
      preview.value = await request.preview();
    });
  const install = () =>
    attempt(upgrade ? "Upgrading" : "Installing", async () => {
      await request.install(template!);
      await Promise.all([installed.refresh(), refreshTeams()]);
    });
  useEffect(() => void read(), []);

  const same = (other: Template) =>
    !!template && other.digest === template.digest && sameSource(other, template);
  const held = heldFor((other) => same(other) && other.cluster_id === template?.cluster_id);
  const done = installed.data.value?.find(
    (other) => same(other) && (!props.cluster || other.cluster_id === props.cluster),
  );
  const verb = upgrade ? "Upgrade" : "Install";

  return (
    <Dialog kind="drawer" title={spelled(template?.name ?? "Template")} onClose={props.onClose}>
      {done && upgrade ? (
        <Notice tone="good">
          <span role="status">It is up to date.</span>
        </Notice>
      ) : (
        done && <Done template={done} next={props.next} />
      )}
      {held && !done ? (
        <>
          <p role="status">
            Nothing is installed yet. It waits for a decision, here or in{" "}
            <a href={href("oversight", held.id)}>Oversight</a>.
          </p>
          <ApprovalCard approval={held} />
        </>
      ) : (
        template && <Contents template={done ?? template} />
      )}
      {!done && !held && (
        <div class={template ? "template-foot" : "stack"}>
          {error.value && (
            <Notice tone="bad">
              {error.value.message}{" "}
              <Button onClick={read}>{template ? "Preview again" : "Try again"}</Button>
            </Notice>
          )}
          {doing.value ? (
            <Progress key={doing.value} doing={doing.value} />
          ) : (
            template && (
              <div class="form-actions">
                <Button onClick={props.onClose}>Cancel</Button>
                <Button kind="primary" icon="download" onClick={install}>
                  {template.holds.length > 0 ? `Ask to ${verb.toLowerCase()}` : verb}
                </Button>
              </div>
            )
          )}
        </div>
      )}
    </Dialog>
  );
}
