import { useSignal } from "@preact/signals";
import { api, query } from "../../core/api";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import type { Page } from "../../core/types";
import { Button } from "../../ui/Button";
import { Await, Badge, Card, Empty, Pager } from "../../ui/parts";
import { Passage } from "../memory/Passage";
import { NEWS } from "./mesh";

interface SharedNote {
  id: string;
  note_id: string | null;
  node_id: string;
  text: string;
  author: string;
  own: boolean;
  paired: boolean;
  untrusted: boolean;
  shared_at: string;
}

/** Only the key behind a name is signed, so an author that is not paired here shows its id. */
const authorOf = ({ own, paired, author, node_id }: SharedNote): string =>
  own ? "This node" : paired ? author : `${author} (${node_id.slice(0, 8)}, relayed)`;

export function Knowledge() {
  const page = useSignal(1);
  const notes = useResource(
    () => api.get<Page<SharedNote>>(`/mesh/knowledge${query({ page: page.value })}`),
    [page.value],
    NEWS,
  );
  const withdraw = ({ note_id }: SharedNote) =>
    api.delete(`/mesh/knowledge/${note_id}`).then(notes.refresh);

  return (
    <Card>
      <Await from={notes}>
        {(found) => (
          <>
            {found.total === 0 && (
              <Empty icon="memory" title="No shared notes">
                <span>
                  Choose Share on a note in <a href={href("memory", "notes")}>Memory</a>.
                </span>
              </Empty>
            )}
            <ul class="memory-list" aria-label="Shared notes">
              {found.data.map((note) => (
                <Passage
                  key={note.node_id + note.id}
                  entry={{
                    ...note,
                    timestamp: Date.parse(note.shared_at) / 1000,
                    mission_id: null,
                  }}
                  source={
                    <>
                      <Badge>{authorOf(note)}</Badge>
                      {!note.note_id && <Badge title="It is still passed on">Deleted here</Badge>}
                    </>
                  }
                  actions={
                    note.own && (
                      <Button needs="operator" onClick={() => withdraw(note)}>
                        Stop sharing
                      </Button>
                    )
                  }
                />
              ))}
            </ul>
            <Pager of={found} onPage={(number) => (page.value = number)} />
          </>
        )}
      </Await>
    </Card>
  );
}
