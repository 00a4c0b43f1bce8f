/** Shows a file's contents. Only Markdown, tables and raster images are drawn; HTML, SVG and all
 * else is text. */
import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { bytes } from "../../core/format";
import { useResource } from "../../core/resource";
import { Button } from "../../ui/Button";
import { Markdown } from "../../ui/Markdown";
import { Await, Card, Empty, Notice } from "../../ui/parts";
import { ExactBlock } from "../../ui/Exact";
import { MOST_TEXT_BYTES, readContent, type Content } from "../../core/files";
import { parseCsv } from "./csv";
import { download, nameOf } from "./files";

const MOST_ROWS = 200;
const MOST_COLUMNS = 50;

function Picture({ image, name }: { image: Blob; name: string }) {
  const url = useMemo(() => URL.createObjectURL(image), [image]);
  const broken = useSignal("");
  useEffect(() => () => URL.revokeObjectURL(url), [url]);

  if (broken.value === url) return <Empty icon="alert" title="This image is damaged" />;
  return <img class="workspaces-image" src={url} alt={name} onError={() => (broken.value = url)} />;
}

function Sheet({ text }: { text: string }) {
  const rows = useMemo(() => parseCsv(text, MOST_ROWS + 2), [text]);
  const [head, ...body] = rows.slice(0, MOST_ROWS + 1).map((row) => row.slice(0, MOST_COLUMNS));
  const cut = rows.length > MOST_ROWS + 1 || rows.some((row) => row.length > MOST_COLUMNS);

  return (
    <>
      <div
        class="markdown markdown-table workspaces-sheet"
        role="group"
        aria-label="Table"
        tabIndex={0}
      >
        <table>
          <thead>
            <tr>
              {head?.map((cell) => (
                <th scope="col">{cell}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {body.map((row) => (
              <tr>
                {row.map((cell) => (
                  <td>{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {cut && (
        <p class="muted">
          The table stops at {MOST_ROWS} rows and {MOST_COLUMNS} columns. Source shows more.
        </p>
      )}
    </>
  );
}

function drawerOf(path: string) {
  if (/\.(md|markdown)$/i.test(path)) return Markdown;
  return /\.[ct]sv$/i.test(path) ? Sheet : undefined;
}

function Body({ content, path, source }: { content: Content; path: string; source: boolean }) {
  if (content.kind === "image") return <Picture image={content.image} name={nameOf(path)} />;
  if (content.kind !== "text")
    return (
      <Empty
        icon="file"
        title={
          content.kind === "binary" ? "This file is not text" : "This image is too large to show"
        }
      >
        Download it to open it.
      </Empty>
    );
  if (!content.text) return <Empty icon="file" title="This file is empty" />;

  const Drawn = source ? undefined : drawerOf(path);
  const text = content.text.replace(/\r\n?/g, "\n");
  return (
    <>
      {!content.whole && (
        <Notice>
          This file is large, so only its first {bytes(MOST_TEXT_BYTES)} were read. Download it for
          the rest.
        </Notice>
      )}
      {Drawn ? <Drawn text={text} /> : <ExactBlock text={text} label="Contents" />}
    </>
  );
}

interface Props {
  route: string;
  path: string;
  /** Changes when the contents may have. */
  stamp?: string;
  title: ComponentChildren;
  /** More buttons. */
  children?: ComponentChildren;
}

export function Viewer({ route, path, stamp, title, children }: Props) {
  const content = useResource(() => readContent(route), [route, stamp]);
  const source = useSignal(false);
  const read = content.data.value;
  const facts = read && [bytes(read.size), read.kind === "text" && read.encoding].filter(Boolean);

  const actions = (
    <>
      {read?.kind === "text" && drawerOf(path) && (
        <Button pressed={source.value} onClick={() => (source.value = !source.value)}>
          Source
        </Button>
      )}
      <Button icon="download" onClick={() => download(route, path)}>
        Download
      </Button>
      {children}
    </>
  );
  return (
    <Card
      title={[title, facts && <span class="workspaces-facts"> · {facts.join(" · ")}</span>]}
      actions={actions}
    >
      <div class="stack workspaces-contents">
        <Await from={content}>
          {(found) => <Body content={found} path={path} source={source.value} />}
        </Await>
      </div>
    </Card>
  );
}
