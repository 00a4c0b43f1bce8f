/** Asks before a mission is erased, saying what goes and what stays. */
import { api, ApiError, path, query } from "../../core/api";
import { plural } from "../../core/format";
import { emit } from "../../core/live";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Await } from "../../ui/parts";
import { toast } from "../../ui/toast";

interface Preview {
  copies: { id: string; relation: string }[];
  notes: number;
  lessons: number;
  proposals: number;
  files: string[];
  elsewhere: string[];
  cases: { id: string; suite: string }[];
}

const MOST_LISTED = 8;

const CHOICES = [
  ["", "Choose…"],
  ["erase", "Erase them too"],
  ["keep", "Keep them, with their copies"],
] as const;

function Links({ label, links }: { label: string; links: [string, string][] }) {
  if (links.length === 0) return null;
  return (
    <div>
      <strong>{label}</strong>
      <ul aria-label={label}>
        {links.slice(0, MOST_LISTED).map(([to, text]) => (
          <li key={text}>
            <a href={to}>{text}</a>
          </li>
        ))}
        {links.length > MOST_LISTED && <li>and {links.length - MOST_LISTED} more</li>}
      </ul>
    </div>
  );
}

function Consequences({ copies, notes, lessons, proposals, files, elsewhere, cases }: Preview) {
  const traces = Object.entries({ "memory note": notes, lesson: lessons, proposal: proposals })
    .filter(([, number]) => number > 0)
    .map(([noun, number]) => plural(number, noun));
  return (
    <>
      <p>
        All that it was asked, read and said goes for good.
        {traces.length > 0 && ` So does what it left behind: ${traces.join(", ")}.`} Its outcome and
        cost stay, and the audit log will say that you erased it. Earlier backups still hold it.
      </p>
      <Links
        label="Files that stay"
        links={files.map((file) => [href("workspaces", ...file.split("/")), file])}
      />
      {elsewhere.length > 0 && <p>These stay in the data folder: {elsewhere.join(", ")}.</p>}
      {cases.length > 0 && (
        <p>
          Cases that were saved from it stay, with its task, in:{" "}
          {[...new Set(cases.map(({ suite }) => suite))].join(", ")}.
        </p>
      )}
      <Links
        label="Missions that hold copies of its words"
        links={copies.map(({ id, relation }) => [
          href("missions", id),
          `The ${relation} ${id.slice(0, 8)}`,
        ])}
      />
      {copies.length > 0 && <Field name="copies" label="Those missions" options={CHOICES} />}
    </>
  );
}

export function Erase({ id, onClose }: { id: string; onClose: () => void }) {
  const route = path`/missions/${id}`;
  const preview = useResource(() => api.get<Preview>(`${route}/erasure`), [id]);

  async function erase(values: Values) {
    const copies = values.text("copies");
    if (!copies && preview.data.value?.copies.length)
      throw new ApiError("Say what becomes of them.", 422, "copies");
    await api.delete(route + query({ copies, reason: values.text("reason") }));
    onClose();
    emit({ type: "mission:erased", mission_id: id });
    toast("The mission is erased.");
  }

  return (
    <Dialog title="Erase this mission?" onClose={onClose}>
      <Await from={preview}>
        {(data) => (
          <Form onSubmit={erase}>
            <Consequences {...data} />
            <Field name="reason" label="Reason" hint="Optional. It stays in the audit log." />
            <div class="form-actions">
              <Button onClick={onClose}>Go back</Button>
              <Button submit kind="danger">
                Erase for good
              </Button>
            </div>
          </Form>
        )}
      </Await>
    </Dialog>
  );
}
