/** Downloads a mission's evidence pack, and says how its reader checks it. */
import { api, fetchRaw, path } from "../../core/api";
import { save } from "../../core/files";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { ExactBlock } from "../../ui/Exact";
import { Check, Form, type Values } from "../../ui/Form";
import { Await } from "../../ui/parts";
import { toast } from "../../ui/toast";

const loadKey = () => api.get<{ public_key: string }>("/oversight/security/public-key");

export function Evidence({ missionId, onClose }: { missionId: string; onClose: () => void }) {
  const key = useResource(loadKey);
  const name = `evidence-${missionId}.tar`;

  async function download(values: Values) {
    const route = path`/missions/${missionId}/evidence?whole=${String(values.checked("whole"))}`;
    save(name, await (await fetchRaw(route)).blob());
    toast("The pack is signed and downloaded.");
  }

  return (
    <Dialog title="Evidence pack" onClose={onClose}>
      <Form
        onSubmit={download}
        action="Download"
        buttons={
          <Button kind="quiet" href={href("docs", "evidence")}>
            About packs
          </Button>
        }
      >
        <p>
          One signed file, with a readable report, the files that this mission wrote, and its
          journal: what its agents were told, read and said.
        </p>
        <Check
          name="whole"
          label="Include what it was told of other missions"
          hint="Memory, notes and the earlier conversation. Otherwise those records are proved but not shown."
        />
        <p>Anyone can check it offline with this. Send them the key apart from the pack.</p>
        <Await from={key}>
          {({ public_key }) => (
            <ExactBlock
              label="Command that checks the pack"
              text={`tadpole verify ${name} --public-key ${public_key}`}
            />
          )}
        </Await>
      </Form>
    </Dialog>
  );
}
