import type { ComponentProps } from "preact";
import { useRef } from "preact/hooks";
import { Button } from "./Button";
import { toastError } from "./toast";

interface Props extends Omit<ComponentProps<typeof Button>, "onClick"> {
  accept?: string;
  multiple?: boolean;
  /** The name of the hidden input. */
  what?: string;
  /** If this returns a promise, its failure is shown. */
  onFiles: (files: [File, ...File[]]) => unknown;
}

/** A button that asks for files. The same one can be chosen twice running. */
export function FileButton({ accept, multiple, what, onFiles, ...button }: Props) {
  const input = useRef<HTMLInputElement>(null);

  function onChange() {
    const [first, ...rest] = input.current!.files ?? [];

    input.current!.value = "";
    if (first) Promise.resolve(onFiles([first, ...rest])).catch(toastError);
  }

  return (
    <>
      <Button {...button} onClick={() => input.current!.click()} />
      <input ref={input} type="file" hidden aria-label={what} {...{ accept, multiple, onChange }} />
    </>
  );
}
