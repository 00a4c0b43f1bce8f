/** #/store lists the shipped catalogue, and ?search asks Hugging Face. */
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { api, ApiError, query } from "../../core/api";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Finder } from "../../ui/Finder";
import { Field, Form, type Values } from "../../ui/Form";
import { Await, Card, Empty, Loading, PageHead, Sections } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { Downloads } from "./Downloads";
import { Machine } from "./Machine";
import { Offers } from "./Offers";
import "./store.css";
import { STORE, usePulls, type Offer, type Pulls } from "./store";

const CATALOGUE = href("store");
const SEARCH = `${CATALOGUE}?search`;

const pulledTags = ({ list }: Pulls): string[] =>
  list.data.value?.filter(({ status }) => status === "completed").map(({ tag }) => tag) ?? [];

function Catalogue({ pulls }: { pulls: Pulls }) {
  const catalogue = useResource(() => api.get<Offer[]>(`${STORE}/catalog`), [], { every: 10_000 });
  const filter = useSignal("");
  const fitting = useSignal(false);
  const terms = filter.value.toLowerCase().split(/\s+/);
  const isWanted = ({ name, tag, description, tags, fit }: Offer) =>
    !(fitting.value && fit === "no") &&
    terms.every((term) => [name, tag, description, ...tags].join(" ").toLowerCase().includes(term));

  useEffect(
    () => void (catalogue.data.peek() && catalogue.invalidate()),
    [pulledTags(pulls).join()],
  );
  return (
    <Card flush>
      <div class="row store-filters">
        <Finder label="Find a model" text={filter} />
        <label class="check">
          <input
            type="checkbox"
            checked={fitting.value}
            onChange={(event) => (fitting.value = event.currentTarget.checked)}
          />
          Hide what is too large
        </label>
      </div>
      <Await from={catalogue}>
        {(all) =>
          all.some(isWanted) ? (
            <Offers offers={all.filter(isWanted)} pulls={pulls} />
          ) : (
            <Empty icon="search" title="No model matches">
              <Button href={SEARCH}>Search Hugging Face</Button>
            </Empty>
          )
        }
      </Await>
    </Card>
  );
}

/** Nothing goes to Hugging Face until the form is sent. */
function Search({ pulls }: { pulls: Pulls }) {
  const found = useSignal<Offer[] | "searching" | null>(null);
  const pulled = pulledTags(pulls);

  async function search(values: Values) {
    const q = values.text("q");
    if (!q) throw new ApiError("Write part of a model's name.", 422, "q");
    found.value = "searching";
    try {
      found.value = await api.get<Offer[]>(`${STORE}/search${query({ q })}`);
    } catch (failure) {
      found.value = null;
      throw failure;
    }
  }

  return (
    <Card flush>
      <Form class="store-filters" onSubmit={search}>
        <div class="store-search">
          <Field
            name="q"
            label="Model name"
            placeholder="Such as qwen coder"
            hint="The engine sends these words to Hugging Face, and lists GGUF models, which Ollama can run."
          />
          <Button submit icon="search">
            Search
          </Button>
        </div>
      </Form>
      {found.value === "searching" ? (
        <Loading />
      ) : found.value?.length === 0 ? (
        <Empty icon="search" title="Hugging Face has no such model" />
      ) : (
        found.value && (
          <Offers
            offers={found.value.map((offer) => ({
              ...offer,
              installed: offer.installed || pulled.includes(offer.tag),
            }))}
            pulls={pulls}
          />
        )
      )}
    </Card>
  );
}

function ByTag({ pulls, onClose }: { pulls: Pulls; onClose: () => void }) {
  async function pull(values: Values) {
    const tag = values.text("tag");
    if (!tag) throw new ApiError("Write the model's tag.", 422, "tag");
    await pulls.start(tag);
    toast(`Pulling ${tag}.`);
    onClose();
  }
  return (
    <Dialog title="Pull by tag" onClose={onClose}>
      <Form action="Pull" onSubmit={pull} buttons={<Button onClick={onClose}>Cancel</Button>}>
        <Field
          name="tag"
          label="Tag"
          placeholder="qwen3:4b"
          hint="Any that Ollama takes, or hf.co/OWNER/MODEL for one at Hugging Face."
        />
      </Form>
    </Dialog>
  );
}

export default function Store({ place }: PageProps) {
  const pulls = usePulls();
  const typing = useSignal(false);
  const searching = place.query.has("search");

  return (
    <>
      <PageHead title="Model store" about="Models to run on your own machine, through Ollama.">
        <Button icon="download" onClick={() => (typing.value = true)}>
          Pull by tag
        </Button>
      </PageHead>
      <Machine />
      <Downloads pulls={pulls} />
      <Sections
        current={searching ? SEARCH : CATALOGUE}
        links={[
          [CATALOGUE, "Catalogue"],
          [SEARCH, "Hugging Face"],
        ]}
      />
      <div hidden={searching}>
        <Catalogue pulls={pulls} />
      </div>
      <div hidden={!searching}>
        <Search pulls={pulls} />
      </div>
      {typing.value && <ByTag pulls={pulls} onClose={() => (typing.value = false)} />}
    </>
  );
}
