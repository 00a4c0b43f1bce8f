import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { agents } from "../../core/engine";
import { may } from "../../core/rights";
import { hasEnded, type Mission } from "../../core/types";
import { Button } from "../../ui/Button";
import { Check, Field, Form, type Values } from "../../ui/Form";
import { askToCancel, useStart } from "./actions";
import { Mode, modeFrom } from "./Way";

interface Props {
  agentId: string;
  /** The conversation's latest mission. The next keeps its budget, analysis and safe mode. */
  last?: Mission;
  label: string;
  autoFocus?: boolean;
  onSent: (missionId: string) => unknown;
}

/** The box for the next message. Enter sends it, except where the keyboard is on the screen. */
export function Composer({ agentId, last, label, autoFocus, onSent }: Props) {
  const start = useStart();
  const box = useRef<HTMLDivElement>(null);
  const sent = useSignal(0);
  const busy = last !== undefined && !hasEnded(last.status);
  const hasKeys = matchMedia("(pointer: fine)").matches;

  useEffect(() => {
    if (autoFocus && hasKeys) box.current?.querySelector("textarea")?.focus();
  }, [sent.value]);

  async function send(values: Values) {
    if (busy) return;
    const missionId = await start(agentId, {
      message: values.text("message"),
      budget_usd: values.number("budget_usd"),
      follows: last?.id,
      safe_mode: last?.options?.safe_mode,
      cite: last?.options?.cite,
      analysis: values.checked("analysis") || undefined,
      ...modeFrom(values),
    });
    sent.value++;
    await onSent(missionId);
  }

  function onKeyDown(event: KeyboardEvent) {
    const { target, key, shiftKey, isComposing } = event;
    if (!(target instanceof HTMLTextAreaElement) || !hasKeys) return;
    if (key !== "Enter" || shiftKey || isComposing) return;
    event.preventDefault();
    target.form?.requestSubmit();
  }

  if (!may("operator")) return null;
  return (
    <div class="composer" ref={box} onKeyDown={onKeyDown}>
      <Form onSubmit={send}>
        <Field key={sent.value} name="message" label={label} type="lines" rows={2} />
        <div class="row">
          <Field
            name="budget_usd"
            label="Budget ($)"
            type="number"
            value={last?.budget_usd}
            placeholder="No cap"
          />
          <Mode agent={agents.data.value?.find(({ id }) => id === agentId)} />
          <Check name="analysis" label="Analysis" checked={last?.options?.analysis} />
          <small class="muted grow composer-note">
            {busy
              ? "You can send once this answer is finished."
              : hasKeys && "Enter sends. Shift+Enter adds a line."}
          </small>
          {busy && (
            <Button icon="stop" onClick={() => askToCancel(last.id)}>
              Stop
            </Button>
          )}
          <Button submit kind="primary" icon="send" disabled={busy}>
            Send
          </Button>
        </div>
      </Form>
    </div>
  );
}
