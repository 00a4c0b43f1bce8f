/** Makes one real call of a tool, as a mission, and shows what becomes of it. */
import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { api, ApiError, asApiError, path, query } from "../../core/api";
import { agents, clusterName, clusters } from "../../core/engine";
import { href } from "../../core/tabs";
import type { Tool } from "../../core/tools";
import { hasEnded } from "../../core/types";
import { Button } from "../../ui/Button";
import { ExactBlock } from "../../ui/Exact";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, StatusLight } from "../../ui/parts";
import { askToCancel } from "../missions/actions";
import { Approvals } from "../missions/bits";
import { Pictures } from "../missions/Pictures";
import { useMission } from "../missions/watch";
import { Arguments, fieldOf, readArguments } from "./Arguments";

function Outcome({ id }: { id: string }) {
  const { resource, journal } = useMission(id);
  const section = useRef<HTMLElement>(null);
  const status = resource.data.value?.status;
  void journal.version.value;
  const image = journal.root?.onlyCall?.image;

  useEffect(() => void section.current?.scrollIntoView({ block: "nearest" }), [status]);
  return (
    <section ref={section} class="stack" aria-label="Outcome">
      <Await from={resource}>
        {(mission) => (
          <>
            <div class="row" role="status">
              <StatusLight status={mission.status} />
              <span class="muted grow">in {clusterName(mission.cluster_id)}</span>
              {!hasEnded(mission.status) && <Button onClick={() => askToCancel(id)}>Cancel</Button>}
              <Button href={href("missions", id)}>Open mission</Button>
            </div>
            <Approvals missionId={id} />
            {hasEnded(mission.status) && (
              <ExactBlock
                label={mission.error ? "Error" : "Output"}
                text={mission.error ?? mission.result ?? ""}
              />
            )}
            <Pictures images={image && [image]} />
          </>
        )}
      </Await>
    </section>
  );
}

export function TryTool({ tool }: { tool: Tool }) {
  const mission = useSignal("");
  const able = agents.data.value?.filter(({ status }) => status !== "suspended") ?? [];
  const choices = (all: { id: string; name: string }[]) =>
    all.map(({ id, name }) => [id, name] as const);

  async function run(values: Values) {
    const route =
      path`/skills/mcp-tools/${tool.name}/execute` +
      query({ ask: "true", agent_id: values.text("agent"), cluster_id: values.text("cluster") });
    const given = readArguments(tool.input_schema, values);
    const reply = await api.post<{ mission_id: string }>(route, given).catch((failure: unknown) => {
      const { message, status, field } = asApiError(failure);
      throw new ApiError(message, status, field && fieldOf(field.split("/")[0]!));
    });
    mission.value = reply.mission_id;
  }

  return (
    <>
      <Form needs="admin" action="Run" onSubmit={run} class="tools-try">
        <p class="muted">
          This is a real call, with real effects.
          {tool.policy === "prompt" && " You will be asked to approve it."}
        </p>
        <Arguments schema={tool.input_schema} />
        <div class="grid tools-agents">
          <Field name="agent" label="As agent" options={choices(able)} />
          <Field
            name="cluster"
            label="In cluster"
            options={[["", "The agent's own"], ...choices(clusters.data.value ?? [])]}
          />
        </div>
      </Form>
      {mission.value && <Outcome key={mission.value} id={mission.value} />}
    </>
  );
}
