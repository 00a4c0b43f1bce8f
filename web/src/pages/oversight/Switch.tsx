import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { may } from "../../core/rights";
import { toastError } from "../../ui/toast";
import "./oversight.css";

interface Props {
  label: string;
  /** As the engine has it: the switch moves only once a change is stored. */
  on: boolean;
  onChange: (on: boolean) => Promise<unknown>;
  /** What it does. */
  children?: ComponentChildren;
}

export function Switch({ label, on, onChange, children }: Props) {
  const id = useId();
  const busy = useSignal(false);

  async function flip() {
    if (busy.value) return;
    busy.value = true;
    await onChange(!on).catch(toastError);
    busy.value = false;
  }

  return (
    <div class="switch">
      <div>
        <label for={id}>{label}</label>
        <p id={`${id}-about`} class="muted">
          {children}
        </p>
      </div>
      <button
        id={id}
        type="button"
        role="switch"
        disabled={!may("admin")}
        aria-checked={on}
        aria-busy={busy.value}
        aria-describedby={`${id}-about`}
        onClick={flip}
      />
    </div>
  );
}
