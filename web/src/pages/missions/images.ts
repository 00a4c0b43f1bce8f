/** Pictures, between files and the API's base64. */
import { ApiError } from "../../core/api";

export interface Encoded {
  media_type: string;
  data: string;
}

/** What the engine takes. None of these can become a page that runs. */
export const PICTURE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
export const MOST_PICTURES = 20;

const BODY_BYTES = 2 * 1024 * 1024;
const OTHER_FIELDS_BYTES = 16 * 1024;

/** In pixels. Providers scale down anything larger themselves. */
const LONGEST_SIDE = 2048;
const SHORTEST_USEFUL_SIDE = 200;

export function decoded({ media_type, data }: Encoded): Blob {
  const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
  return new Blob([bytes], { type: PICTURE_TYPES.includes(media_type) ? media_type : "image/png" });
}

export async function isPicture(file: File): Promise<boolean> {
  if (!PICTURE_TYPES.includes(file.type)) return false;
  const bitmap = await createImageBitmap(file).catch(() => undefined);
  bitmap?.close();
  return bitmap !== undefined;
}

function redrawn(bitmap: ImageBitmap, scale: number): Promise<Blob> {
  const side = (length: number) => Math.max(1, Math.round(length * scale));
  const canvas = new OffscreenCanvas(side(bitmap.width), side(bitmap.height));
  const pen = canvas.getContext("2d")!;

  // JPEG has no transparency, and would show it as black.
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.imageSmoothingQuality = "high";
  pen.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
}

async function within(mostBytes: number, file: File): Promise<Blob> {
  const bitmap = await createImageBitmap(file);
  const longest = Math.max(bitmap.width, bitmap.height);
  try {
    if (file.size <= mostBytes && longest <= LONGEST_SIDE) return file;
    for (let side = Math.min(longest, LONGEST_SIDE); ; side *= 0.75) {
      const smaller = await redrawn(bitmap, side / longest);
      if (smaller.size <= mostBytes) return smaller;
      if (side < SHORTEST_USEFUL_SIDE)
        throw new ApiError(`There is no room for ${file.name}. Remove an image, or some text.`);
    }
  } finally {
    bitmap.close();
  }
}

const asDataUrl = (blob: Blob) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new ApiError("An image could not be read. Add it again."));
    reader.readAsDataURL(blob);
  });

/** A task's `images`, scaled down until they fit in one request with its message. The smallest go
 * first, so that the room they leave goes to the others. */
export async function encoded(files: File[], message: string): Promise<{ data: string }[]> {
  const text = new Blob([JSON.stringify(message)]).size;
  const fitted = new Map<File, Blob>();
  let room = ((BODY_BYTES - OTHER_FIELDS_BYTES - text) * 3) / 4;

  for (const file of [...files].sort((a, b) => a.size - b.size)) {
    const blob = await within(room / (files.length - fitted.size), file);
    fitted.set(file, blob);
    room -= blob.size;
  }
  return Promise.all(files.map(async (file) => ({ data: await asDataUrl(fitted.get(file)!) })));
}
