import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { Button } from "../../ui/Button";

interface Props {
  files: Signal<File[]>;
  label: string;
  class: string;
  itemClass?: string;
  children: (file: File) => ComponentChildren;
}

/** The files that a form will send, each with a button that takes it out. */
export function ChosenFiles({ files, label, children, ...props }: Props) {
  if (files.value.length === 0) return null;

  return (
    <ul class={`row ${props.class}`} aria-label={label}>
      {files.value.map((file) => (
        <li key={file} class={props.itemClass}>
          {children(file)}
          <Button
            icon="close"
            label={`Remove ${file.name}`}
            onClick={() => (files.value = files.value.filter((other) => other !== file))}
          />
        </li>
      ))}
    </ul>
  );
}
