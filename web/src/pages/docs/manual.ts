/** The manual: the repository's docs/*.md, bundled, and cut into sections for search. */
import { Lexer, type MarkedToken, type Token } from "marked";

/** The files in docs/, separated by spaces. build.sh defines it. */
declare const MANUAL_FILES: string;

export interface Section {
  heading: string;
  depth: number;
  slug: string;
  /** Without its markup. */
  text: string;
}

export interface Chapter {
  name: string;
  title: string;
  source: string;
  sections: Section[];
}

export interface Hit {
  chapter: Chapter;
  section: Section;
  excerpt: string;
}

/** Where a newcomer starts. The others follow by name. */
const FIRST = ["getting-started", "dashboard", "cli", "local-models", "orchestration", "agents"];
const MOST_HITS = 40;

/** As GitHub names a heading's anchor, so that the same links work in both places. */
export const slugOf = (heading: string): string =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_ -]/gu, "")
    .replaceAll(" ", "-");

function textOf(any: Token): string {
  const token = any as MarkedToken;
  if (token.type === "list") return token.items.map(textOf).join(" ");
  if (token.type === "table")
    return [token.header, ...token.rows]
      .flat()
      .map((cell) => cell.tokens.map(textOf).join(""))
      .join(" · ");
  if ("tokens" in token && token.tokens) return token.tokens.map(textOf).join("");
  return "text" in token ? token.text : " ";
}

async function loadChapter(name: string): Promise<Chapter> {
  const source = ((await import(`../../../../docs/${name}.md`)) as { default: string }).default;
  const sections: Section[] = [];

  for (const token of Lexer.lex(source)) {
    const text = textOf(token).replace(/\s+/g, " ").trim();
    if (token.type === "heading")
      sections.push({ heading: text, depth: token.depth, slug: slugOf(text), text: "" });
    else if (text && sections.length > 0) sections.at(-1)!.text += `${text} `;
  }
  return { name, source, sections, title: sections[0]?.heading ?? name };
}

export function loadManual(): Promise<Chapter[]> {
  const names = MANUAL_FILES.split(" ").map((file) => file.replace(/\.md$/, ""));
  const ordered = new Set([...FIRST.filter((name) => names.includes(name)), ...names]);
  return Promise.all([...ordered].map(loadChapter));
}

export const termsOf = (search: string): string[] =>
  search.toLowerCase().split(/\s+/).filter(Boolean);

function excerptOf(text: string, terms: string[]): string {
  const places = terms.map((term) => text.toLowerCase().indexOf(term)).filter((at) => at >= 0);
  const first = places.length > 0 ? Math.min(...places) : 0;
  const start = first > 60 ? text.lastIndexOf(" ", first - 60) + 1 : 0;
  const end = start + 220;
  return `${start > 0 ? "… " : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
}

/** The sections that hold every term. Those with one in their heading come first. */
export function find(manual: Chapter[], terms: string[]): Hit[] {
  const held = (text: string) => terms.filter((term) => text.toLowerCase().includes(term)).length;
  return manual
    .flatMap((chapter) => chapter.sections.map((section) => ({ chapter, section })))
    .filter(({ section }) => held(`${section.heading} ${section.text}`) === terms.length)
    .sort((a, b) => held(b.section.heading) - held(a.section.heading))
    .slice(0, MOST_HITS)
    .map((hit) => ({ ...hit, excerpt: excerptOf(hit.section.text, terms) }));
}
