import { useSignal } from "@preact/signals";
import { api, path } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { plural } from "../../core/format";
import { emit } from "../../core/live";
import { go, href } from "../../core/tabs";
import { hasEnded, type Mission } from "../../core/types";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { isUndone, type Plan } from "./steps";

/** Runs again what did not complete: in place while the plan runs, and afterwards as a new mission. */
export function Retry({ mission, plan }: { mission: Mission; plan: Plan }) {
  const asking = useSignal(false);
  const undone = plan.steps.filter(({ status }) => isUndone(status)).length;
  const what = plural(undone, plan.kind === "batch" ? "file" : "step");
  const running = plan.status === "running";
  const close = () => (asking.value = false);

  async function retry(values?: Values) {
    const { mission_id } = await api.post<{ mission_id: string }>(
      path`/missions/${mission.id}/retry`,
      {
        plan: plan.id,
        budget_usd: values?.number("budget_usd") ?? undefined,
        budget_tokens: values?.number("budget_tokens") ?? undefined,
      },
    );
    close();
    emit({ type: CHANGED });
    if (mission_id !== mission.id) go(href("missions", mission_id));
  }

  if (plan.retried_in)
    return <Button href={href("missions", plan.retried_in)}>See the retry</Button>;
  if (undone === 0 || !(running || hasEnded(mission.status))) return null;
  return (
    <>
      <Button
        needs="operator"
        icon="history"
        onClick={() => (running ? retry() : (asking.value = true))}
      >
        Retry {what}
      </Button>
      {asking.value && (
        <Dialog title={`Retry ${what}?`} onClose={close}>
          <Form action="Retry" onSubmit={retry} buttons={<Button onClick={close}>Cancel</Button>}>
            <p>A new mission takes over what completed and runs only the rest, under fresh caps.</p>
            <div class="grid mission-pair">
              <Field
                name="budget_usd"
                label="Budget ($)"
                type="number"
                value={mission.budget_usd}
                placeholder="As before"
              />
              <Field
                name="budget_tokens"
                label="Tokens"
                type="number"
                value={mission.budget_tokens}
                placeholder="As before"
              />
            </div>
          </Form>
        </Dialog>
      )}
    </>
  );
}
