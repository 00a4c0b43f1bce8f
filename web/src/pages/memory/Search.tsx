import { useSignal } from "@preact/signals";
import { api, query } from "../../core/api";
import { plural } from "../../core/format";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Field, Form, type Values } from "../../ui/Form";
import { Badge, Card, Empty, Notice } from "../../ui/parts";
import { Passage, type Entry } from "./Passage";
import { scopeChoices, scopeFrom, scopeName, type Scope } from "./scopes";

interface Hit extends Entry, Scope {
  origin: string | null;
  private: boolean;
  file: string | null;
  place: string | null;
}

interface Found {
  entries: Hit[];
  mode: keyof typeof MODES;
  /** Why only keywords were used. */
  note: string | null;
}

const MODES = { hybrid: "Words and meaning", keyword: "Words", vector: "Meaning" };

/** A file in a workspace is named as a source's folder is: from its cluster on. */
function sourceOf({ scope, origin, file, place }: Hit): string {
  const path = file && origin && !file.startsWith("/") ? `${origin}/${file}` : file;
  const whole = path ?? (scope === "mission" ? "A finding" : "A note");
  return place ? `${whole}, ${place}` : whole;
}

function Hits({ found: { entries, mode, note }, named }: { found: Found; named: boolean }) {
  return (
    <>
      {note && (
        <Notice>
          {note} <a href={href("memory", "embedder")}>See the embedder</a>
        </Notice>
      )}
      <div role="status">
        {entries.length === 0 ? (
          <Empty icon="memory" title="Nothing was found" />
        ) : (
          <small class="muted">
            {plural(entries.length, "passage")} by {MODES[mode].toLowerCase()}, best first
          </small>
        )}
      </div>
      <ul class="memory-list" aria-label="Hits">
        {entries.map((hit) => (
          <Passage
            key={hit.id}
            entry={hit}
            source={
              <>
                <strong class="memory-source">{sourceOf(hit)}</strong>
                {named && <Badge>{scopeName(hit)}</Badge>}
                {hit.private && <Badge title={`Only runs in ${hit.origin} find it`}>Private</Badge>}
              </>
            }
          />
        ))}
      </ul>
    </>
  );
}

/** Searches one scope, or whichever is chosen. Only when asked, since a search may cost money. */
export function Search({ of }: { of?: Scope }) {
  const found = useSignal<Found | null>(null);

  async function search(values: Values) {
    const { scope, owner } = of ?? scopeFrom(values.text("scope"));
    const asked = { query: values.text("query"), mode: values.text("mode"), scope, owner };
    found.value = await api.get<Found>(`/search/memory${query(asked)}`);
  }

  return (
    <div class="stack">
      <Form onSubmit={search}>
        <div class="memory-search">
          <Field name="query" label="Words or a question" />
          {!of && (
            <>
              <Field name="scope" label="In" options={[["", "All memory"], ...scopeChoices()]} />
              <Field name="mode" label="By" options={Object.entries(MODES)} />
            </>
          )}
          <Button submit kind="primary">
            Search
          </Button>
        </div>
      </Form>
      {found.value && <Hits found={found.value} named={!of} />}
    </div>
  );
}

export const SearchAll = () => (
  <Card>
    <Search />
  </Card>
);
