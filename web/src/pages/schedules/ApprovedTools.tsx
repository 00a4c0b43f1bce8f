/** The tools that missions may call without asking, inside a Form as `standing_approvals`. */
import { useTools, type Tool } from "../../core/tools";
import { Check } from "../../ui/Form";
import "./schedules.css";

export function ApprovedTools({ granted, whose }: { granted: string[]; whose: string }) {
  const tools = useTools().data.value ?? [];
  const asks = ({ policy, always_asks }: Tool) =>
    policy === "prompt" || (always_asks && policy !== "deny");
  const ordered = [...tools.filter(asks), ...tools.filter(({ policy }) => policy === "allow")];
  const names = new Set([...granted, ...ordered.map(({ name }) => name)]);
  return (
    <details open={granted.length > 0}>
      <summary>Approve tools in advance</summary>
      <p class="field-hint">
        A run waits for you whenever a tool needs approval. Tick those that {whose} may use without
        asking.
      </p>
      <div class="grid job-tools">
        {[...names].map((name) => (
          <Check
            key={name}
            name="standing_approvals"
            value={name}
            label={name}
            checked={granted.includes(name)}
          />
        ))}
      </div>
    </details>
  );
}
