import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { Button } from "../../ui/Button";
import { Dialog, mayDiscard } from "../../ui/Dialog";
import { Form, type Values } from "../../ui/Form";

interface Props {
  title: string;
  action: string;
  onSave: (values: Values) => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
}

/** A form round a StepsEditor. A plan is a lot to type, so it asks before dropping one. */
export function EditDialog({ title, action, onSave, onClose, children }: Props) {
  const edited = useRef(false);

  async function close() {
    if (!edited.current || (await mayDiscard())) onClose();
  }

  return (
    <Dialog title={title} onClose={close}>
      <div onInput={() => (edited.current = true)}>
        <Form
          action={action}
          buttons={<Button onClick={close}>Cancel</Button>}
          onSubmit={(values) => onSave(values).then(onClose)}
        >
          {children}
        </Form>
      </div>
    </Dialog>
  );
}
