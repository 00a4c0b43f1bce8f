import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { toast } from "../../ui/toast";

export interface Secret {
  title: string;
  about: string;
  text: string;
}

/** A secret that the engine will not give again. */
export function Once({ secret, onClose }: { secret: Secret; onClose: () => void }) {
  const copy = () => navigator.clipboard.writeText(secret.text).then(() => toast("Copied."));

  return (
    <Dialog title={secret.title} onClose={onClose}>
      <p>{secret.about}</p>
      <input
        class="input"
        readOnly
        aria-label={secret.title}
        value={secret.text}
        onFocus={(event) => event.currentTarget.select()}
      />
      <div class="form-actions">
        {isSecureContext && <Button onClick={copy}>Copy</Button>}
        <Button kind="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}
