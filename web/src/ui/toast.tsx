import { signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { asApiError, type Outcome } from "../core/api";
import { Icon } from "./Icon";

interface Toast {
  text: string;
  tone: "good" | "warn" | "bad";
}

const toasts = signal<Toast[]>([]);
const dismiss = (gone: Toast) => (toasts.value = toasts.value.filter((other) => other !== gone));

export function toast(text: string, tone: Toast["tone"] = "good"): void {
  const added = { text, tone };
  toasts.value = [...toasts.value.filter((other) => other.text !== text).slice(-3), added];
  setTimeout(() => dismiss(added), tone === "good" ? 3500 : 12_000);
}

export const toastError = (error: unknown): void => toast(asApiError(error).message, "bad");

export const toastWarnings = (outcome?: Outcome): void =>
  outcome?.warnings?.forEach((warning) => toast(warning, "warn"));

/** Says that a change went through, with whatever the engine warned of. */
export function toastOutcome(text: string, outcome?: Outcome): void {
  toast(text);
  toastWarnings(outcome);
}

export function Toasts() {
  const box = useRef<HTMLDivElement>(null);

  // Shown anew each time, as a popover, so that it lies above any open dialog.
  useEffect(() => {
    if (box.current?.matches(":popover-open")) box.current.hidePopover();
    box.current?.showPopover?.();
  });
  return (
    <div class="toasts" ref={box} popover="manual" role="status">
      {toasts.value.map((one) => (
        <div class={`toast tone-${one.tone}`} key={one} onClick={() => dismiss(one)}>
          <Icon name={one.tone === "good" ? "check" : "alert"} />
          <span>{one.text}</span>
        </div>
      ))}
    </div>
  );
}
