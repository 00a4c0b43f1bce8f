import type { Signal } from "@preact/signals";

interface Props {
  /** Also its placeholder. */
  label: string;
  text: Signal<string>;
  /** The page of the list, which a new search takes back to the first. */
  page?: Signal<number>;
  class?: string;
}

/** The box that narrows a list as one types. */
export function Finder({ label, text, page, ...props }: Props) {
  return (
    <input
      class={`input ${props.class ?? ""}`}
      type="search"
      aria-label={label}
      placeholder={label}
      value={text.value}
      onInput={({ currentTarget }) => {
        text.value = currentTarget.value;
        if (page) page.value = 1;
      }}
    />
  );
}
