/** Reads as much of a file as can be shown, and works out from its bytes what it is. */
import { fetchRaw } from "./api";

export type Content = { size: number } & (
  | { kind: "text"; text: string; encoding: string; whole: boolean }
  | { kind: "image"; image: Blob }
  | { kind: "large image" | "binary" }
);

export const MOST_TEXT_BYTES = 256 * 1024;
const MOST_IMAGE_BYTES = 16 * 1024 * 1024;

/** Raster formats only: a blob of one of these types cannot become a page that runs. */
const IMAGES: [RegExp, string][] = [
  [/^\x89PNG/, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^GIF8[79]a/, "image/gif"],
  [/^RIFF.{4}WEBP/s, "image/webp"],
  [/^.{4}ftypavif/s, "image/avif"],
  [/^BM.{4}\0{4}/s, "image/bmp"],
];

/** The path as the engine reads it, or null if that would refuse it. */
export function cleanPath(path: string): string | null {
  const parts = path.split("/").filter((part) => part !== "" && part !== ".");
  return path.startsWith("/") || parts.includes("..") ? null : parts.join("/");
}

/** Give it only a clean path: the browser would follow a ".." to some other route. */
export const fileRoute = (cluster: string, path: string): string =>
  `/clusters/${[cluster, "files", ...path.split("/")].map(encodeURIComponent).join("/")}`;

/** By its byte order mark, or by Latin letters' zero in every other byte. */
function utf16Of(data: Uint8Array): string | undefined {
  const sample = data.subarray(0, 512);
  const zeros = (side: number) => sample.filter((byte, at) => !byte && at % 2 === side).length;
  const padded = (side: number) => zeros(side) > sample.length / 4 && zeros(1 - side) === 0;

  if (data[0] === 0xff && data[1] === 0xfe) return "UTF-16LE";
  if (data[0] === 0xfe && data[1] === 0xff) return "UTF-16BE";
  return padded(1) ? "UTF-16LE" : padded(0) ? "UTF-16BE" : undefined;
}

function decode(data: Uint8Array, whole: boolean): { text: string; encoding: string } {
  const as = (encoding: string, fatal = false) => ({
    text: new TextDecoder(encoding, { fatal }).decode(data, { stream: !whole }),
    encoding,
  });
  try {
    const utf16 = utf16Of(data);
    return utf16 ? as(utf16) : as("UTF-8", true);
  } catch {
    return as("Windows-1252");
  }
}

/** A whole file, however its text was saved. */
export const decodeText = (data: ArrayBuffer): string => decode(new Uint8Array(data), true).text;

export async function readContent(
  route: string,
  mostImageBytes = MOST_IMAGE_BYTES,
): Promise<Content> {
  const response = await fetchRaw(route);
  const size = Number(response.headers.get("Content-Length"));
  const reader = response.body!.getReader();
  const chunks: Uint8Array[] = [];
  let received = 0;

  /** Whether the file ended within that many bytes. */
  async function readPast(most: number): Promise<boolean> {
    while (received <= most) {
      const { value } = await reader.read();
      if (!value) return true;
      chunks.push(value);
      received += value.length;
    }
    return false;
  }

  try {
    const whole = await readPast(MOST_TEXT_BYTES);
    const start = new Uint8Array(await new Blob(chunks).slice(0, MOST_TEXT_BYTES).arrayBuffer());
    const magic = String.fromCharCode(...start.subarray(0, 16));
    const type = IMAGES.find(([pattern]) => pattern.test(magic))?.[1];

    if (type)
      return size <= mostImageBytes && (await readPast(mostImageBytes))
        ? { kind: "image", size, image: new Blob(chunks, { type }) }
        : { kind: "large image", size };
    const decoded = decode(start, whole);
    return decoded.text.includes("\0") || magic.startsWith("%PDF-")
      ? { kind: "binary", size }
      : { kind: "text", size, whole, ...decoded };
  } finally {
    reader.cancel().catch(() => undefined);
  }
}

/** Always an attachment, and of a type that no browser would open as a page. */
export function save(name: string, data: BlobPart): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
