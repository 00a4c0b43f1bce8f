/** Markdown as elements. No HTML string is ever made: HTML in the text is shown as text, an image
 * becomes its description, and only web and mail links are live. */
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { h, type ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";

interface Props {
  text: string;
  /** Gives the address for a relative link or image, if the page trusts it. */
  resolve?: (target: string) => string | undefined;
  /** The level that "#" gets, so that headings fit the page round them. */
  topLevel?: number;
}

/** Past this, parsing could freeze the page. */
const MOST_CHARACTERS = 300_000;

const entities: Record<string, string> = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  "#39": "'",
  nbsp: "\u00a0",
};
const plain = (text: string) =>
  text.replace(/&(amp|lt|gt|quot|#39|nbsp);/g, (_, name: string) => entities[name]!);

function draw(tokens: Token[] | undefined, props: Props): ComponentChildren {
  return tokens?.map((token) => drawOne(token as MarkedToken, props));
}

function drawTable({ header, rows }: Tokens.Table, props: Props) {
  const cells = (tag: string, row: Tokens.TableCell[]) => (
    <tr>
      {row.map((cell) => h(tag, { style: { textAlign: cell.align } }, draw(cell.tokens, props)))}
    </tr>
  );
  return (
    <div class="markdown-table" tabIndex={0}>
      <table>
        <thead>{cells("th", header)}</thead>
        <tbody>{rows.map((row) => cells("td", row))}</tbody>
      </table>
    </div>
  );
}

function drawOne(token: MarkedToken, props: Props): ComponentChildren {
  const inside = "tokens" in token && token.tokens ? draw(token.tokens, props) : undefined;

  switch (token.type) {
    case "heading":
      return h(
        `h${Math.min(token.depth + (props.topLevel ?? 3) - 1, 6)}`,
        { class: `level-${token.depth}` },
        inside,
      );
    case "paragraph":
      return <p>{inside}</p>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, inside);
    case "br":
    case "hr":
      return h(token.type, null);
    case "code":
      return (
        <pre tabIndex={0}>
          <code>{token.text}</code>
        </pre>
      );
    case "codespan":
      return <code>{token.text}</code>;
    case "list":
      return h(
        token.ordered ? "ol" : "ul",
        { start: token.start || undefined },
        draw(token.items, props),
      );
    case "list_item":
      return (
        <li>
          {token.task && (token.checked ? "☑ " : "☐ ")}
          {inside}
        </li>
      );
    case "table":
      return drawTable(token, props);
    case "link": {
      if (/^(https?:\/\/|mailto:)/i.test(token.href))
        return (
          <a href={token.href} title={token.href} target="_blank" rel="noreferrer noopener">
            {inside}
          </a>
        );
      const target = props.resolve?.(token.href);
      return target ? <a href={target}>{inside}</a> : inside;
    }
    case "image": {
      const source = props.resolve?.(token.href);
      return source ? (
        <img src={source} alt={token.text} />
      ) : (
        <span class="muted">[Image: {token.text || token.href}]</span>
      );
    }
    case "text":
      return inside ?? plain(token.text);
    case "escape":
      return token.text;
    case "html":
      return token.block ? <p>{token.raw}</p> : token.raw;
    default:
      return null;
  }
}

export function Markdown(props: Props) {
  const { text } = props;
  const body = useMemo(() => {
    try {
      if (text.length <= MOST_CHARACTERS) return draw(Lexer.lex(text), props);
    } catch {
      // Nested too deeply: it is shown as it is.
    }
    return <pre tabIndex={0}>{text}</pre>;
  }, [text]);
  return <div class="markdown">{body}</div>;
}
