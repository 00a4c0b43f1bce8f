import { Check, Field, type Values } from "./Form";

interface Props {
  name: string;
  label: string;
  /** Whether one is stored that can be removed from here. */
  stored: boolean;
  hint: string;
}

/** A key can be set, replaced or removed. The engine never sends one back. */
export function KeyField({ name, label, stored, hint }: Props) {
  return (
    <>
      <Field
        name={name}
        label={label}
        type="password"
        placeholder={stored ? "Stored. Leave empty to keep it" : undefined}
        hint={hint}
      />
      {stored && <Check name={`${name}/remove`} label="Remove the stored key" />}
    </>
  );
}

/** As the API wants it: null keeps the stored key, and "" removes it. */
export const keyFrom = (values: Values, name: string): string | null =>
  values.text(name) || (values.checked(`${name}/remove`) ? "" : null);
