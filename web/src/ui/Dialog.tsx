import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useContext, useId, useLayoutEffect, useRef } from "preact/hooks";
import { Shown } from "../core/resource";
import { Button } from "./Button";

interface Props {
  title: string;
  /** A drawer slides in from the right, at full height. */
  kind?: "box" | "drawer" | "palette";
  onClose: () => void;
  children: ComponentChildren;
}

/** Open while it is rendered. The browser keeps the focus inside it, and Escape closes it. */
export function Dialog({ title, kind = "box", onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const shown = useContext(Shown);
  const id = useId();

  useLayoutEffect(() => {
    const element = dialog.current!;
    if (!shown) return;
    element.showModal();
    element
      .querySelector<HTMLElement>(".dialog-body :is(input, textarea, select):enabled")
      ?.focus();
    return () => element.close();
  }, [shown]);

  // Left to the browser, a second Escape closes the dialog whatever `onClose` decides.
  function onKeyDown(event: KeyboardEvent) {
    const { key, target, isComposing, defaultPrevented } = event;
    const clearsSearch =
      target instanceof HTMLInputElement && target.type === "search" && target.value;
    if (key !== "Escape" || isComposing || defaultPrevented || clearsSearch) return;
    event.preventDefault();
    onClose();
  }

  return (
    <dialog
      ref={dialog}
      class={`dialog ${kind}`}
      aria-labelledby={id}
      onKeyDown={onKeyDown}
      onCancel={(event) => {
        if (event.target !== dialog.current) return;
        event.preventDefault();
        onClose();
      }}
      onClick={(event) => kind === "palette" && event.target === dialog.current && onClose()}
    >
      <div class={kind === "palette" ? "unseen" : "dialog-head"}>
        <h2 id={id}>{title}</h2>
        {kind !== "palette" && <Button kind="quiet" icon="close" label="Close" onClick={onClose} />}
      </div>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}

interface Question {
  title: string;
  text: string;
  /** The label of the button that goes ahead. */
  action: string;
}

const asking = signal<(Question & { answer: (yes: boolean) => void }) | null>(null);

/** Asks before something that cannot be undone. An earlier question that is still open gets a no. */
export const confirm = (question: Question) =>
  new Promise<boolean>((resolve) => {
    const answer = (yes: boolean) => {
      asking.value = null;
      resolve(yes);
    };
    asking.value?.answer(false);
    asking.value = { ...question, answer };
  });

/** Asks before a form's edits are dropped. */
export const mayDiscard = () =>
  confirm({
    title: "Discard the changes?",
    text: "What you changed here has not been saved.",
    action: "Discard",
  });

export function Confirmation() {
  const question = asking.value;
  if (!question) return null;
  return (
    <Dialog title={question.title} onClose={() => question.answer(false)}>
      <p>{question.text}</p>
      <div class="form-actions">
        <Button onClick={() => question.answer(false)}>Go back</Button>
        <Button kind="danger" onClick={() => question.answer(true)}>
          {question.action}
        </Button>
      </div>
    </Dialog>
  );
}
