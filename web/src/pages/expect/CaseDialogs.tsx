/** Saving a mission as a regression case, and changing one. */
import { api, ApiError, path } from "../../core/api";
import { plural } from "../../core/format";
import { go } from "../../core/tabs";
import type { Mission } from "../../core/types";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { toastOutcome } from "../../ui/toast";
import { Fold, Verbatim } from "../missions/bits";
import { expectFrom } from "./expect";
import { ExpectFields } from "./ExpectFields";
import { addressOf, suitePath, useSuites, type Case } from "./evals";
import "./expect.css";

const NAME = /^[a-z\d][\w.-]{0,63}$/i;

export function SaveCase({ mission, onClose }: { mission: Mission; onClose: () => void }) {
  const suites = useSuites().data.value?.map(({ id }) => id);

  async function save(values: Values) {
    const suite = values.text("suite");
    const files = values.text("files").split(/\s*\n\s*/);
    if (!NAME.test(suite))
      throw new ApiError("Name the suite with letters, digits, “-” or “_”.", 422, "suite");
    const made = await api.post<Case & { inputs: number }>(`${suitePath(suite)}/cases`, {
      mission_id: mission.id,
      name: values.text("name"),
      files: files[0] ? files : undefined,
      expect: expectFrom(values) ?? null,
    });
    toastOutcome(`Saved, with ${plural(made.inputs, "input file")}.`, made);
    onClose();
    go(addressOf(suite));
  }

  return (
    <Dialog title="Save as a case" onClose={onClose}>
      <Form onSubmit={save} action="Save case" buttons={<Button onClick={onClose}>Cancel</Button>}>
        <p class="muted">A suite's cases can be run again on another model or prompt.</p>
        <div class="grid suite-pair">
          <Field name="suite" label="Suite" suggestions={suites} hint="A new name starts one." />
          <Field name="name" label="Name" value={mission.name} placeholder="Optional" />
        </div>
        <Field
          name="files"
          label="Input files"
          type="lines"
          rows={2}
          placeholder="The whole workspace, as the mission found it"
          hint="Or a path or pattern on each line."
        />
        <ExpectFields expect={mission.options?.expect} open />
      </Form>
    </Dialog>
  );
}

export function EditCase({ one, onClose }: { one: Case; onClose: () => void }) {
  async function save(values: Values) {
    await api.put(suitePath(one.suite) + path`/cases/${one.id}`, {
      name: values.text("name"),
      expect: expectFrom(values) ?? null,
    });
    onClose();
  }

  return (
    <Dialog title="Edit case" onClose={onClose}>
      <Form onSubmit={save} action="Save" buttons={<Button onClick={onClose}>Cancel</Button>}>
        <Field name="name" label="Name" value={one.name} />
        <Fold summary="Task">{() => <Verbatim text={one.message} />}</Fold>
        <ExpectFields expect={one.expect} open />
      </Form>
    </Dialog>
  );
}
