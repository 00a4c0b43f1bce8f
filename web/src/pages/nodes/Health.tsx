import { words } from "../../core/format";
import type { Tone } from "../../ui/parts";
import type { MeshNode } from "./mesh";

function healthOf({ status, report }: MeshNode): [string, Tone] {
  if (status === "discovered") return ["Not paired", "plain"];
  if (status !== "online") return [words(status), "bad"];
  if (report?.health.isolated) return ["Isolated", "plain"];
  return report?.health.degraded ? ["Degraded", "warn"] : ["Online", "good"];
}

export function Health({ node }: { node: MeshNode }) {
  const [word, tone] = healthOf(node);
  return (
    <span class={`status tone-${tone}`} title={node.error ?? undefined}>
      <span class="light" />
      {word}
    </span>
  );
}
