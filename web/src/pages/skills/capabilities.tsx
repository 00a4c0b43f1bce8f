/** Scripts, manifests and workflows as the engine lists them, and what their sections share. */
import { api, path } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { useResource } from "../../core/resource";
import { confirm } from "../../ui/Dialog";
import { ExactBlock } from "../../ui/Exact";
import { Badge, Notice } from "../../ui/parts";
import { toastOutcome } from "../../ui/toast";
import "./library.css";

/** The members of all three kinds. Those that no form shows are sent back as they came. */
export interface Definition {
  name: string;
  description?: string;
  execution_command?: string;
  code?: string;
  language?: string;
  files?: Record<string, string>;
  schema?: object;
  permissions?: string[];
  oversight_required?: boolean;
  full_instructions?: string;
  author_agent?: string;
  /** Of a manifest that comes from the data folder. */
  file?: string;
  content?: string;
}

export interface Powers {
  approval: string;
  permissions: string[];
}

export interface Capability {
  name: string;
  description: string;
  type: "script" | "manifest" | "workflow" | "hook";
  metadata: Definition;
  tool?: (Powers & { runs: boolean }) | null;
}

export const PERMISSIONS = [
  ["filesystem:read", "Reads the workspace"],
  ["filesystem:write", "Writes to the workspace"],
  ["network:outbound", "Uses the network"],
  ["shell:execute", "Runs commands"],
  ["budget:spend", "Spends money"],
] as const;

/** Whether every call of a script with this permission needs a person. */
export const forcesApproval = (permission: string): boolean => /^(shell|budget):/.test(permission);

export const USUAL_PERMISSIONS = ["filesystem:read", "filesystem:write"];

export const useCapabilities = () =>
  useResource(() => api.get<{ capabilities: Capability[]; warnings: string[] }>("/skills"), [], {
    on: [CHANGED],
  });

export const routeOf = (type: Capability["type"], name: string): string =>
  path`/skills/${`${type}s`}/${name}`;

export async function remove({ type, name }: Capability): Promise<void> {
  const text =
    type === "manifest"
      ? "A script of the same name goes back to its own permissions."
      : "Agents that have it can no longer use it.";
  if (await confirm({ title: `Delete the ${type} ${name}?`, text, action: "Delete" }))
    toastOutcome(`Deleted ${name}.`, await api.delete(routeOf(type, name)));
}

export function PowerBadges({ approval, permissions }: Powers) {
  return (
    <span class="row skill-powers">
      {approval === "always" && <Badge tone="warn">Always asks</Badge>}
      {PERMISSIONS.filter(([name]) => permissions.includes(name)).map(([name, label]) => (
        <Badge key={name} tone={name.startsWith("filesystem") ? "plain" : "warn"}>
          {label}
        </Badge>
      ))}
    </span>
  );
}

export function Files({ files = {} }: Pick<Definition, "files">) {
  return (
    <>
      {Object.entries(files).map(([name, text]) => (
        <details key={name}>
          <summary>{name}</summary>
          <ExactBlock text={text} label={name} />
        </details>
      ))}
    </>
  );
}

export function Warnings({ of }: { of: string[] }) {
  return (
    <>
      {of.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
    </>
  );
}
