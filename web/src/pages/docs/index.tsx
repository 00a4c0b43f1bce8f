import { useEffect, useRef } from "preact/hooks";
import { query } from "../../core/api";
import { useResource } from "../../core/resource";
import { go, href, type Place } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { Markdown } from "../../ui/Markdown";
import { Await, Empty, PageHead } from "../../ui/parts";
import { loadManual, slugOf, termsOf, type Chapter } from "./manual";
import { Results } from "./Results";
import "./docs.css";

function Contents({ manual, open }: { manual: Chapter[]; open?: Chapter }) {
  return (
    <nav class="docs-contents" aria-label="Contents">
      {manual.map((chapter) => (
        <div key={chapter.name}>
          <a href={href("docs", chapter.name)} aria-current={chapter === open ? "page" : undefined}>
            {chapter.title}
          </a>
          {chapter === open &&
            chapter.sections
              .filter(({ depth }) => depth === 2)
              .map(({ heading, slug }) => (
                <a key={slug} class="docs-section" href={href("docs", chapter.name, slug)}>
                  {heading}
                </a>
              ))}
        </div>
      ))}
      <select
        class="input"
        aria-label="Page"
        value={open?.name ?? ""}
        onChange={(event) => go(href("docs", event.currentTarget.value))}
      >
        {!open && <option value="">Choose a page</option>}
        {manual.map(({ name, title }) => (
          <option key={name} value={name}>
            {title}
          </option>
        ))}
      </select>
    </nav>
  );
}

function Reader({ manual, chapter, slug }: { manual: Chapter[]; chapter: Chapter; slug?: string }) {
  const box = useRef<HTMLDivElement>(null);

  /** Links to the repository's other files stay plain text. */
  function resolve(target: string) {
    const parts = /^(?:(?:\.\/)?([\w-]+)\.md)?(?:#(.+))?$/.exec(target);
    const [, name = chapter.name, anchor] = parts ?? [];
    if (!parts || !manual.some((one) => one.name === name)) return undefined;
    return anchor ? href("docs", name, anchor) : href("docs", name);
  }

  useEffect(() => {
    const headings = box.current!.querySelectorAll<HTMLElement>("[class^=level-]");
    const heading = [...headings].find((one) => slugOf(one.textContent ?? "") === slug);
    if (!heading) return box.current!.closest(".page")?.scrollTo(0, 0);
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
    heading.scrollIntoView();
  }, [chapter.name, slug]);

  return (
    <div ref={box}>
      <Markdown key={chapter.name} text={chapter.source} resolve={resolve} topLevel={2} />
    </div>
  );
}

function Search({ place }: { place: Place }) {
  const input = useRef<HTMLInputElement>(null);
  const search = place.query.get("q") ?? "";

  // The address follows the typing a moment later, and must not write over it.
  useEffect(() => {
    if (document.activeElement !== input.current) input.current!.value = search;
  }, [search]);

  return (
    <input
      ref={input}
      class="input docs-search"
      type="search"
      aria-label="Search the manual"
      placeholder="Search the manual"
      onInput={({ currentTarget }) =>
        go(href("docs", ...place.parts.slice(0, 1)) + query({ q: currentTarget.value }), {
          replace: true,
        })
      }
    />
  );
}

function Manual({ manual, place }: { manual: Chapter[]; place: Place }) {
  const [name, slug] = place.parts;
  const terms = termsOf(place.query.get("q") ?? "");
  const chapter = name ? manual.find((one) => one.name === name) : manual[0];

  return (
    <div class="docs">
      <Contents manual={manual} open={terms.length > 0 ? undefined : chapter} />
      <article class="card docs-page">
        {terms.length > 0 ? (
          <Results manual={manual} terms={terms} />
        ) : chapter ? (
          <Reader manual={manual} chapter={chapter} slug={slug} />
        ) : (
          <Empty icon="book" title="The manual has no such page" />
        )}
      </article>
    </div>
  );
}

export default function Docs({ place }: PageProps) {
  const manual = useResource<Chapter[]>(async (loaded) => loaded ?? loadManual());
  return (
    <>
      <PageHead title="Docs">
        <Search place={place} />
      </PageHead>
      <Await from={manual}>{(chapters) => <Manual manual={chapters} place={place} />}</Await>
    </>
  );
}
