import { href } from "../../core/tabs";
import { Empty } from "../../ui/parts";
import { find, type Chapter } from "./manual";

function Marked({ text, terms }: { text: string; terms: string[] }) {
  const literals = terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pieces = text.split(new RegExp(`(${literals.join("|")})`, "i"));
  return <>{pieces.map((piece, at) => (at % 2 ? <mark>{piece}</mark> : piece))}</>;
}

export function Results({ manual, terms }: { manual: Chapter[]; terms: string[] }) {
  const hits = find(manual, terms);

  if (hits.length === 0)
    return (
      <Empty icon="search" title="Nothing in the manual matches">
        Try fewer words.
      </Empty>
    );
  return (
    <ul class="docs-hits" aria-label="Search results">
      {hits.map(({ chapter, section, excerpt }) => (
        <li>
          <a href={href("docs", chapter.name, section.slug)}>
            {section.depth > 1 && <span class="muted">{chapter.title} › </span>}
            <Marked text={section.heading} terms={terms} />
          </a>
          <p class="muted">
            <Marked text={excerpt} terms={terms} />
          </p>
        </li>
      ))}
    </ul>
  );
}
