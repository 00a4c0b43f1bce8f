/** The catalogue: the starter kits, and a registry once somebody has asked for it. */
import { useSignal } from "@preact/signals";
import { api, asApiError } from "../../core/api";
import { plural } from "../../core/format";
import type { Resource } from "../../core/resource";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { spelled } from "../../ui/Exact";
import { Field } from "../../ui/Form";
import { Await, Badge, Empty, Notice, Time } from "../../ui/parts";
import { Progress } from "./Progress";
import { search } from "./search";
import { heldFor, previewAddress, ROUTE, sameSource, useCatalogue } from "./templates";
import type { Catalogue, Entry } from "./templates";

/** Each is a label, and the least and most seats. */
const HEADCOUNTS = [
  ["Up to 10", 1, 10],
  ["11 to 25", 11, 25],
  ["26 to 50", 26, 50],
  ["51 to 100", 51, 100],
  ["Over 100", 101, Infinity],
] as const;

const AT_ONCE = 120;

const headcountOf = ({ company_size: seats }: Entry) =>
  HEADCOUNTS.find(([, least, most]) => seats && seats >= least && seats <= most)?.[0];

/** Registries write "real-estate" as well as "Real Estate". */
const industryOf = ({ industry }: Entry) => (industry ?? "").toLowerCase().replace(/[\s_-]+/g, " ");

function Tile({ entry }: { entry: Entry }) {
  const name = spelled(entry.name);
  const held = heldFor((template) => sameSource(template, entry));
  return (
    <li class="card template-tile">
      <h2>{name}</h2>
      <div class="row">
        {entry.builtin && <Badge tone="busy">Starter kit</Badge>}
        {entry.industry && (
          <Badge>
            <span class="clip">{entry.industry}</span>
          </Badge>
        )}
        {!!entry.company_size && <Badge>{plural(entry.company_size, "seat")}</Badge>}
      </div>
      <p class="muted">{entry.description}</p>
      <div class="row template-tile-foot">
        {entry.installed && <Badge tone="good">Installed</Badge>}
        {held && <Badge tone="warn">Waiting for approval</Badge>}
        <Button
          label={`${entry.installed ? "Manage" : "Preview"} ${name}`}
          href={entry.installed ? href("templates", "installed") : previewAddress(entry)}
        >
          {entry.installed ? "Manage" : "Preview"}
        </Button>
      </div>
    </li>
  );
}

function Registry({ of, registry }: Catalogue & { of: Resource<Catalogue> }) {
  const busy = useSignal(false);
  const failure = useSignal("");

  async function refresh() {
    [busy.value, failure.value] = [true, ""];
    await api
      .post(`${ROUTE}/refresh`, { repository_url: registry.fetched_at ? registry.url : undefined })
      .then(of.refresh, (error: unknown) => (failure.value = asApiError(error).message));
    busy.value = false;
  }

  return (
    <>
      {busy.value ? (
        <Progress doing="Fetching the registry" />
      ) : (
        <div class="row template-registry">
          <span class="muted">
            {registry.fetched_at ? (
              <>
                With the templates of {registry.url}, fetched <Time at={registry.fetched_at} />.
              </>
            ) : (
              `The starter kits need no network. More are in ${registry.url ?? "the registry"}, which is fetched only when you ask.`
            )}
          </span>
          <Button icon="download" onClick={refresh}>
            {registry.fetched_at ? "Fetch again" : "Fetch the registry"}
          </Button>
        </div>
      )}
      {failure.value && <Notice tone="bad">{failure.value}</Notice>}
    </>
  );
}

function Shelves({ templates }: Catalogue) {
  const text = useSignal("");
  const industry = useSignal("");
  const headcount = useSignal("");
  const most = useSignal(AT_ONCE);
  const cleared = useSignal(0);
  const industries = new Map(
    templates.toReversed().map((entry) => [industryOf(entry), entry.industry ?? ""]),
  );
  const found = search(templates, text.value).filter(
    (entry) =>
      (!industry.value || industryOf(entry) === industry.value) &&
      (!headcount.value || headcountOf(entry) === headcount.value),
  );

  function clear() {
    text.value = industry.value = headcount.value = "";
    cleared.value++;
  }

  return (
    <>
      <div key={cleared.value} class="template-filters" role="search">
        <Field
          name="search"
          label="Search"
          placeholder="A trade or a job, such as contract review"
          onInput={(typed) => (text.value = typed)}
        />
        <Field
          name="industry"
          label="Industry"
          options={[["", "Any"], ...[...industries].filter(([key]) => key).sort()]}
          onInput={(chosen) => (industry.value = chosen)}
        />
        <Field
          name="headcount"
          label="Headcount"
          options={[["", "Any"], ...HEADCOUNTS.map(([label]) => [label, label] as const)]}
          onInput={(chosen) => (headcount.value = chosen)}
        />
      </div>
      <span class="unseen" role="status">
        {plural(found.length, "template")}
      </span>
      {found.length === 0 ? (
        <Empty icon="search" title="No template fits">
          <Button onClick={clear}>Show them all</Button>
        </Empty>
      ) : (
        <ul class="grid template-tiles" aria-label="Templates">
          {found.slice(0, most.value).map((entry) => (
            <Tile key={previewAddress(entry)} entry={entry} />
          ))}
        </ul>
      )}
      {found.length > most.value && (
        <Button onClick={() => (most.value += AT_ONCE)}>Show more</Button>
      )}
    </>
  );
}

export function Browse() {
  const catalogue = useCatalogue();
  return (
    <Await from={catalogue}>
      {(found) => (
        <>
          <Registry of={catalogue} {...found} />
          <Shelves {...found} />
        </>
      )}
    </Await>
  );
}
