import { useSignal, type Signal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { Dialog } from "../../ui/Dialog";
import { FileButton } from "../../ui/FileButton";
import { ChosenFiles } from "./ChosenFiles";
import { decoded, isPicture, MOST_PICTURES, PICTURE_TYPES, type Encoded } from "./images";

/** The page's policy allows no data: images, so each gets an address for as long as it is shown. */
function Picture({ image, name }: { image: Blob | Encoded; name: string }) {
  const url = useMemo(
    () => URL.createObjectURL(image instanceof Blob ? image : decoded(image)),
    [image],
  );
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  return <img src={url} alt={name} />;
}

/** Small, and each opens larger. */
export function Pictures({ images }: { images: Encoded[] | undefined }) {
  const open = useSignal<number | null>(null);
  const nameOf = (at: number) => `Image ${at + 1}`;
  if (!images?.length) return null;

  return (
    <div class="row pictures">
      {images.map((image, at) => (
        <button key={at} type="button" class="picture" onClick={() => (open.value = at)}>
          <Picture image={image} name={nameOf(at)} />
        </button>
      ))}
      {open.value !== null && (
        <Dialog title={nameOf(open.value)} onClose={() => (open.value = null)}>
          <div class="picture-whole" tabIndex={0}>
            <Picture image={images[open.value]!} name={nameOf(open.value)} />
          </div>
        </Dialog>
      )}
    </div>
  );
}

/** Takes images that are chosen, or pasted anywhere in its form. */
export function PicturesField({ files }: { files: Signal<File[]> }) {
  const box = useRef<HTMLDivElement>(null);
  const refused = useSignal("");

  async function take(given: File[]) {
    refused.value = "";
    for (const file of given) {
      if (!(await isPicture(file)))
        refused.value = `${file.name} is not a PNG, JPEG, GIF or WebP image.`;
      else if (files.value.length === MOST_PICTURES)
        refused.value = `A task may have at most ${MOST_PICTURES} images.`;
      else files.value = [...files.value, file];
    }
  }

  useEffect(() => {
    const form = box.current!.closest("form")!;
    // Text copied from a document may bring a picture of itself.
    const onPaste = ({ clipboardData: pasted }: ClipboardEvent) => {
      const isText = pasted?.getData("text/html") && pasted.getData("text/plain");
      if (pasted?.files.length && !isText) void take([...pasted.files]);
    };
    form.addEventListener("paste", onPaste);
    return () => form.removeEventListener("paste", onPaste);
  }, []);

  return (
    <div class="pictures-field" ref={box}>
      <div class="row">
        <FileButton icon="image" multiple accept={PICTURE_TYPES.join()} onFiles={take}>
          Add images
        </FileButton>
        <span class="field-hint grow">Or paste one. Large ones are scaled down.</span>
      </div>
      {refused.value && (
        <p class="field-error" role="alert">
          {refused.value}
        </p>
      )}
      <ChosenFiles files={files} label="Images" class="pictures" itemClass="picture">
        {(file) => <Picture image={file} name={file.name} />}
      </ChosenFiles>
    </div>
  );
}
