import { api, path } from "../../core/api";
import { clusters } from "../../core/engine";
import { href } from "../../core/tabs";
import type { Cluster } from "../../core/types";
import { confirm } from "../../ui/Dialog";
import { Await, Card, Empty } from "../../ui/parts";
import { useRules } from "../../core/rules";
import { Switch } from "../oversight/Switch";

/** What has been sent cannot be called back. */
const mayOpen = (title: string) =>
  confirm({
    title,
    text: "Missions, running ones included, may then send their prompts and files to cloud providers.",
    action: "Allow cloud models",
  });

async function setPrivate(cluster: Cluster, on: boolean) {
  if (!on && !(await mayOpen(`Stop keeping ${cluster.name} private?`))) return;
  await api.put(path`/clusters/${cluster.id}`, { private: on });
  await clusters.refresh();
}

export function Privacy() {
  const [rules, change] = useRules();
  const everywhere = rules.data.value?.privacy_mode;

  async function setMode(on: boolean) {
    if (on || (await mayOpen("Turn privacy mode off?"))) await change({ privacy_mode: on });
  }
  const stateOf = (cluster: Cluster) =>
    cluster.private
      ? "Local models only"
      : everywhere
        ? "Local models only, while privacy mode is on"
        : "May use cloud models";

  return (
    <>
      <Card>
        <Await from={rules}>
          {({ privacy_mode }) => (
            <Switch label="Privacy mode" on={privacy_mode} onChange={setMode}>
              Agents use only models on this machine or your own network. Turning it on breaks off
              cloud calls that are under way. Blocked calls are listed under{" "}
              <a href={href("security", "egress")}>Egress</a>.
            </Switch>
          )}
        </Await>
      </Card>
      <Card title="Private clusters">
        <Await from={clusters}>
          {(list) =>
            list.length === 0 ? (
              <Empty icon="lock" title="There are no clusters" />
            ) : (
              list.map((cluster) => (
                <Switch
                  key={cluster.id}
                  label={cluster.name}
                  on={cluster.private}
                  onChange={(on) => setPrivate(cluster, on)}
                >
                  {stateOf(cluster)}
                </Switch>
              ))
            )
          }
        </Await>
      </Card>
    </>
  );
}
