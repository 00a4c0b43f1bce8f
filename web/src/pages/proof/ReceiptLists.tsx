import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { agentName } from "../../core/engine";
import { bytes, count, money, plural, words } from "../../core/format";
import { actorName } from "../../core/rights";
import { href } from "../../core/tabs";
import type { Mission } from "../../core/types";
import { Button } from "../../ui/Button";
import { Badge, Notice, toneOf } from "../../ui/parts";
import { FileLink, PageLink } from "./links";
import type { Call, Decision, HandledFile, Item, Receipt } from "./receipt";

const STEP = 50;
const HASH_DIGITS = 12;

export function summaryOf({ files, commands, pages, actions, approvals, cost_usd }: Receipt) {
  const paths = (wanted: string) =>
    new Set(files.flatMap(({ action, path }) => (action === wanted ? [path] : []))).size;
  const told = (n: number, noun: string, verb = "") => (n ? [plural(n, noun) + verb] : []);
  const searches = pages.filter(({ query }) => query !== undefined).length;
  const fetched = pages.filter(({ url, outcome }) => url && outcome === "succeeded").length;
  return [
    ...told(paths("read"), "file", " read"),
    paths("written") ? `${plural(paths("written"), "file")} written` : "no file written",
    ...told(paths("deleted"), "file", " deleted"),
    ...told(commands.length, "command"),
    ...told(fetched, "page"),
    ...(searches ? [`${searches} ${searches > 1 ? "searches" : "search"}`] : []),
    ...told(actions.length, "other action"),
    ...told(approvals.length, "decision"),
    money(cost_usd),
  ].join(" · ");
}

/** A badge, what it is about, and the details. */
type Line = [ComponentChildren, ComponentChildren, ComponentChildren[]];

const hash = (sha256?: string) =>
  sha256 && <code title={`SHA-256 ${sha256}`}>{sha256.slice(0, HASH_DIGITS)}</code>;

const fileLine = (file: HandledFile, cluster: string): Line => [
  <Badge tone={file.action === "read" ? "plain" : file.action === "written" ? "good" : "warn"}>
    {words(file.action)}
  </Badge>,
  file.vault || file.action === "deleted" ? (
    file.path
  ) : (
    <FileLink cluster={cluster} path={file.path} />
  ),
  [
    file.vault && "in the vault",
    file.observed && "while code ran",
    file.superseded && "changed later",
    file.bytes !== undefined && bytes(file.bytes),
    hash(file.sha256),
  ],
];

const callLine = (call: Call): Line => [
  <Badge tone={call.outcome === "succeeded" ? "good" : call.outcome === "failed" ? "bad" : "warn"}>
    {words(call.outcome)}
  </Badge>,
  call.url ? (
    <PageLink url={call.url} />
  ) : (
    <code title={call.command}>{call.command ?? call.query ?? call.summary}</code>
  ),
  [
    !call.url && (call.language ?? call.tool),
    call.exit_status ? `exit status ${call.exit_status}` : "",
    hash(call.sha256),
  ],
];

const decisionLine = ({ decision, tool, summary, by, standing, reason }: Decision): Line => [
  <Badge tone={toneOf(decision)}>{words(decision)}</Badge>,
  <code title={summary}>
    {tool} {summary}
  </code>,
  [by && `by ${actorName(by)}${standing ? ", beforehand" : ""}`, reason && `“${reason}”`],
];

function List<T extends Item>(props: {
  title: string;
  items: T[];
  line: (item: T) => Line;
  mission: Mission;
}) {
  const { title, items, line, mission } = props;
  const most = useSignal(STEP);

  if (items.length === 0) return null;
  return (
    <div class="proof-list">
      <strong>{title}</strong>
      <ul aria-label={title}>
        {items.slice(0, most.value).map((item) => {
          const [badge, subject, details] = line(item);
          return (
            <li>
              {badge}
              <span class="clip">{subject}</span>
              <small class="muted">
                {[...details, item.inherited && "in the earlier mission"].map(
                  (detail) => detail && [detail, " · "],
                )}
                <a href={href("missions", mission.id, item.run_id)}>{agentName(item.agent_id)}</a>
              </small>
            </li>
          );
        })}
      </ul>
      {items.length > most.value && (
        <Button kind="quiet" onClick={() => (most.value *= 4)}>
          Show more of {count(items.length)}
        </Button>
      )}
    </div>
  );
}

export function ReceiptLists({ receipt, mission }: { receipt: Receipt; mission: Mission }) {
  const { files, commands, pages, actions, approvals } = receipt;
  const inWorkspace = (file: HandledFile) => fileLine(file, mission.cluster_id);
  return (
    <>
      <List title="Files" items={files} line={inWorkspace} mission={mission} />
      <List title="Commands" items={commands} line={callLine} mission={mission} />
      <List title="The web" items={pages} line={callLine} mission={mission} />
      <List title="Other actions" items={actions} line={callLine} mission={mission} />
      <List title="Decisions" items={approvals} line={decisionLine} mission={mission} />
      {receipt.gaps.map((gap) => (
        <Notice>{gap}</Notice>
      ))}
      <small class="muted">
        {plural(receipt.model_calls, "model call")}, {plural(receipt.tool_calls, "tool call")} and{" "}
        {plural(receipt.tokens, "token")}. All this is from the journal, not from the model's words.
      </small>
    </>
  );
}
