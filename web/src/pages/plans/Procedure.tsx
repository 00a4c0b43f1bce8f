/** The steps that the engine finds in a procedure, shown before it is used. */
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { api, path } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { plural } from "../../core/format";
import { useResource, type Resource } from "../../core/resource";
import { Loading, Notice } from "../../ui/parts";
import "./procedure.css";

interface Parsed {
  steps: { title: string; text: string }[];
  context?: string;
  warnings?: string[];
}

/** The names of the procedures in the data folder. */
export const useProcedureNames = () =>
  useResource(
    async () =>
      (await api.get<{ capabilities: { name: string; type: string }[] }>("/skills")).capabilities
        .filter(({ type }) => type === "workflow")
        .map(({ name }) => name),
    [],
    { on: [CHANGED] },
  );

function Steps({ of }: { of: Resource<Parsed | null> }) {
  const parsed = of.data.value;

  if (of.error.value) return <Notice tone="warn">{of.error.value.message}</Notice>;
  if (!parsed) return parsed === undefined ? <Loading /> : null;
  return (
    <div class="procedure">
      <small class="muted">
        {plural(parsed.steps.length, "step")}, one turn each, in this order:
      </small>
      <ol aria-label="Parsed steps">
        {parsed.steps.map(({ title, text }, at) => (
          <li key={at}>
            <details>
              <summary>{title}</summary>
              <pre>{text}</pre>
            </details>
          </li>
        ))}
      </ol>
      {parsed.context?.trim() && (
        <details>
          <summary>Context for every step</summary>
          <pre>{parsed.context}</pre>
        </details>
      )}
      {parsed.warnings?.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
    </div>
  );
}

export function StepsOfFile({ name }: { name: string }) {
  const load = () => api.get<Parsed | null>(path`/skills/workflows/${name}/steps`);
  return <Steps of={useResource(load, [name], { on: [CHANGED] })} />;
}

/** Follows the text as it is typed. */
export function StepsOfText({ text }: { text: string }) {
  const latest = useSignal(text);
  const parsed = useResource(async () =>
    latest.peek().trim() ? api.post<Parsed>("/plans/parse", { content: latest.peek() }) : null,
  );

  useEffect(() => {
    if (text === latest.peek()) return;
    latest.value = text;
    parsed.invalidate();
  }, [text]);
  return <Steps of={parsed} />;
}
