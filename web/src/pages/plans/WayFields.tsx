/** What New mission asks for once the work is given its steps. See missions/Way.tsx. */
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { api, path, query } from "../../core/api";
import { count, plural } from "../../core/format";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import type { Page } from "../../core/types";
import { Field } from "../../ui/Form";
import { Await, Notice } from "../../ui/parts";
import { useFlows } from "./saved";
import { StepsOfFile, useProcedureNames } from "./Procedure";
import { StepsEditor } from "./StepsEditor";

const FILES_SHOWN = 5;

function Matches({ cluster, pattern }: { cluster: string; pattern: { value: string } }) {
  const found = useResource(async () => {
    const wanted = query({ pattern: pattern.value, per_page: FILES_SHOWN });
    return pattern.value
      ? api.get<Page<{ path: string }>>(path`/clusters/${cluster}/files` + wanted)
      : null;
  }, [cluster]);

  useEffect(found.invalidate, [pattern.value]);
  return (
    <Await from={found}>
      {(page) =>
        page && (
          <div class="plan-boxed plan-matches" role="group" aria-label="Matching files">
            <strong role="status">
              {page.total === 0
                ? "No file matches. To look in folders too, start with **/."
                : `${plural(page.total, "file")} ${page.total === 1 ? "matches" : "match"}`}
            </strong>
            {page.data.map((file) => (
              <code key={file.path} class="clip">
                {file.path}
              </code>
            ))}
            {page.total > FILES_SHOWN && (
              <span class="muted">and {count(page.total - FILES_SHOWN)} more</span>
            )}
          </div>
        )
      }
    </Await>
  );
}

function Batch({ cluster }: { cluster: string }) {
  const pattern = useSignal("");
  return (
    <>
      <Field
        name="batch/pattern"
        label="Files"
        placeholder="invoices/**/*.txt"
        hint="* and ? stay within a folder, and ** crosses any number."
        onInput={(typed) => (pattern.value = typed.trim())}
      />
      <Matches cluster={cluster} pattern={pattern} />
      <Field
        name="batch/columns"
        label="Columns"
        placeholder="Optional, such as: supplier, total"
        hint="What to find in each file, for the results table."
      />
      <div class="grid mission-pair">
        <Field name="batch/width" label="At once" type="number" placeholder="8" />
        <Field name="batch/retries" label="Retries for each" type="number" placeholder="0" />
      </div>
    </>
  );
}

function SavedFlow({ id }: { id?: string | null }) {
  return (
    <Await from={useFlows()}>
      {(flows) =>
        flows.length === 0 ? (
          <Notice>
            There is none yet. <a href={`${href("missions")}?workflows`}>Save a workflow</a>.
          </Notice>
        ) : (
          <Field
            name="workflow_id"
            label="Workflow"
            value={id || undefined}
            options={flows.map(
              ({ id, name, steps, enabled }) =>
                [
                  id,
                  `${name} (${enabled ? plural(steps.length, "step") : "switched off"})`,
                ] as const,
            )}
          />
        )
      }
    </Await>
  );
}

function ChosenProcedure() {
  const chosen = useSignal("");
  return (
    <Await from={useProcedureNames()}>
      {(names) =>
        names.length === 0 ? (
          <Notice>
            There is none yet. <a href={href("skills", "workflows")}>Write a procedure</a>.
          </Notice>
        ) : (
          <>
            <Field
              name="workflow"
              label="Procedure"
              options={names.map((name) => [name, name] as const)}
              onInput={(name) => (chosen.value = name)}
            />
            <StepsOfFile name={chosen.value || names[0]!} />
          </>
        )
      }
    </Await>
  );
}

interface Props {
  way: string;
  agentId: string;
  cluster: string;
  flowId?: string | null;
}

export function WayFields({ way, agentId, cluster, flowId }: Props) {
  if (way === "steps") return <StepsEditor own={agentId} />;
  if (way === "batch") return <Batch cluster={cluster} />;
  return way === "saved" ? <SavedFlow id={flowId} /> : <ChosenProcedure />;
}
