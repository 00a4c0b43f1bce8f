/** What a call would do. Every argument is shown, whether or not this file knows the tool. */
import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { asApiError } from "../../core/api";
import { agentName } from "../../core/engine";
import { bytes, plural } from "../../core/format";
import { useResource } from "../../core/resource";
import type { Approval } from "../../core/types";
import { Button } from "../../ui/Button";
import { lazy } from "../../ui/lazy";
import { Loading, Notice } from "../../ui/parts";
import { cleanPath, fileRoute, MOST_TEXT_BYTES, readContent } from "../../core/files";
import type { Content } from "../../core/files";
import { compare, Diff } from "./Diff";
import { Exact, ExactBlock } from "../../ui/Exact";

type Current = Content | { kind: "missing" } | { kind: "unreadable"; why: string };
type FileProps = { cluster: string; filename: string };

const Review = lazy(async () => (await import("../plans/Review")).Review);

const FIRST_LINES = 12;
const RECHECK_MS = 10_000;

/** The argument that holds each delegating tool's instructions. */
export const INSTRUCTIONS = new Map([
  ["issue_alpha_directive", "directive"],
  ["spawn_subagent", "message"],
  ["recruit_specialist", "task_description"],
  ["send_mission_directive", "instruction"],
]);

async function readCurrent({ cluster, filename }: FileProps): Promise<Current> {
  const path = cleanPath(filename);
  if (!path) return { kind: "unreadable", why: "This path names no file inside the workspace." };
  return readContent(fileRoute(cluster, path), 0).catch((failure: unknown) => {
    const { status, message } = asApiError(failure);
    return status === 404
      ? { kind: "missing" }
      : { kind: "unreadable", why: `The present file cannot be read. ${message}` };
  });
}

/** Others may change the file while the request waits. */
const useCurrent = (file: FileProps) =>
  useResource(() => readCurrent(file), [file.cluster, file.filename], { every: RECHECK_MS }).data
    .value;

function Caption({
  children,
  action,
}: {
  children: ComponentChildren;
  action?: ComponentChildren;
}) {
  return (
    <div class="approval-caption">
      <span>{children}</span>
      {action}
    </div>
  );
}

function Write({ content, ...file }: FileProps & { content: string }) {
  const current = useCurrent(file);
  const inFull = useSignal(false);
  const size = useMemo(() => new Blob([content]).size, [content]);
  const before = current?.kind === "text" && current.whole ? current : undefined;
  const rows = useMemo(
    () => (before && size <= MOST_TEXT_BYTES ? compare(before.text, content) : undefined),
    [before?.text, content],
  );
  const text = <ExactBlock text={content} label="New text" />;
  const tally = (kind: string) => plural(rows!.filter((row) => row.kind === kind).length, "line");

  if (!current) return <Loading />;
  if (current.kind === "unreadable")
    return (
      <>
        <Notice tone="warn">
          <Exact text={current.why} />
        </Notice>
        {text}
      </>
    );
  if (current.kind === "missing" || !rows?.length)
    return (
      <>
        <Caption>
          {current.kind === "missing"
            ? `A new file of ${bytes(size)}.`
            : rows
              ? "The file already holds this text."
              : `Replaces all ${bytes(current.size)} of a file that ${
                  current.kind === "text"
                    ? "is too long or too different to compare"
                    : "is not text"
                }, with these ${bytes(size)}.`}
        </Caption>
        {text}
      </>
    );
  return (
    <>
      <Caption
        action={
          <Button
            kind="quiet"
            pressed={inFull.value}
            onClick={() => (inFull.value = !inFull.value)}
          >
            Whole text
          </Button>
        }
      >
        {tally("added")} added, {tally("removed")} removed.
        {before?.encoding !== "UTF-8" && ` It changes from ${before?.encoding} to UTF-8.`}
      </Caption>
      {inFull.value ? text : <Diff rows={rows} />}
    </>
  );
}

function Delete(file: FileProps) {
  const current = useCurrent(file);

  if (!current) return <Loading />;
  if (current.kind === "missing") return <Caption>There is no such file now.</Caption>;
  if (current.kind === "unreadable")
    return (
      <Notice tone="warn">
        <Exact text={current.why} />
      </Notice>
    );

  const facts = `The file (${bytes(current.size)}) can be restored from Workspaces.`;
  if (current.kind !== "text") return <Caption>{facts} It is not text.</Caption>;
  return (
    <>
      <Caption>{facts} It begins:</Caption>
      <ExactBlock
        label="First lines"
        text={current.text.slice(0, 2000).split(/\r?\n/, FIRST_LINES).join("\n")}
      />
    </>
  );
}

function Argument({ name, value }: { name: string; value: unknown }) {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  const known = name === "agent_id" && agentName(text) !== text;
  return (
    <>
      <dt>
        <Exact text={name} />
      </dt>
      <dd>
        {text && text.length < 120 && !text.includes("\n") ? (
          <code>
            <Exact text={text} />
          </code>
        ) : (
          <ExactBlock text={text} label={name} />
        )}
        {known && <span class="muted"> ({agentName(text)})</span>}
      </dd>
    </>
  );
}

/** The part that deserves more than a name and a value, and the arguments that it covers. */
function featured(approval: Approval): [ComponentChildren, ...string[]] {
  const { tool, cluster_id: cluster, decision, tool_call } = approval;
  const { filename, content } = tool_call.params;
  const brief = INSTRUCTIONS.get(tool) ?? "";
  const instructions = tool_call.params[brief];

  if (tool === "plan") return [<Review approval={approval} />, "steps"];
  if (brief && typeof instructions === "string")
    return [
      <>
        <Caption>Instructions</Caption>
        <ExactBlock text={instructions} label="Instructions" />
      </>,
      brief,
    ];

  // Once it is decided, the present file says nothing about what was asked.
  if (decision || typeof filename !== "string") return [null];
  if (tool === "write_file" && typeof content === "string")
    return [<Write cluster={cluster} filename={filename} content={content} />, "content"];
  return [tool === "delete_file" && <Delete cluster={cluster} filename={filename} />];
}

export function Preview({ approval }: { approval: Approval }) {
  const [feature, ...covered] = featured(approval);
  const rest = Object.entries(approval.tool_call.params).filter(
    ([name]) => !covered.includes(name),
  );
  return (
    <div class="approval-preview">
      {rest.length > 0 && (
        <dl class="approval-arguments">
          {rest.map(([name, value]) => (
            <Argument key={name} name={name} value={value} />
          ))}
        </dl>
      )}
      {feature || (rest.length === 0 && <Caption>It takes no arguments.</Caption>)}
    </div>
  );
}
