/** What done means, inside a Form. Read it with expectFrom, or as it changes. */
import { useSignal } from "@preact/signals";
import { Field } from "../../ui/Form";
import { expectOf, typedOf, type Expect, type Typed } from "./expect";

const RETRIES = ["Never", "Once", "Twice", "3 times", "4 times", "5 times"].map(
  (words, n) => [`${n}`, words] as const,
);

interface Props {
  expect?: Expect | null;
  /** Give both for a step's, which is not the form's own. */
  name?: string;
  onChange?: (expect?: Expect) => void;
  summary?: string;
  open?: boolean;
}

export function ExpectFields({ expect, name = "expect", onChange, summary, open }: Props) {
  const typed = useSignal(typedOf(expect));
  const opened = useSignal(open ?? Boolean(expect));
  const field = (key: keyof Typed) => ({
    name: `${name}/${key}`,
    value: typed.value[key],
    onInput(text: string) {
      typed.value = { ...typed.value, [key]: text };
      onChange?.(expectOf(typed.value));
    },
  });

  return (
    <details open={opened.value} onToggle={(event) => (opened.value = event.currentTarget.open)}>
      <summary>{summary ?? "What done means"}</summary>
      <input type="hidden" name={name} value={JSON.stringify(expectOf(typed.value)) ?? ""} />
      {opened.value && (
        <div class="stack">
          <div class="grid" style={{ "--least": "190px" }}>
            <Field
              {...field("files")}
              label="Must write"
              type="lines"
              rows={2}
              placeholder="report.md"
              hint="A path or pattern on each line."
            />
            <Field
              {...field("contains")}
              label="Must say"
              type="lines"
              rows={2}
              hint="A phrase on each line. The agent is not told them."
            />
          </div>
          <Field
            {...field("schema")}
            label="JSON Schema of the result"
            type="lines"
            rows={Math.min(typed.value.schema.split("\n").length + 1, 10)}
            placeholder='{"type": "object", "required": ["total"]}'
          />
          <div class="grid" style={{ "--least": "190px" }}>
            <Field
              {...field("command")}
              label="Command that must pass"
              type="lines"
              rows={2}
              placeholder="python3 -m unittest"
              hint="It runs unasked, in a read-only sandbox."
            />
            <Field
              {...field("retries")}
              label="Hand a failure back"
              options={RETRIES}
              hint="After that, the work fails."
            />
          </div>
        </div>
      )}
    </details>
  );
}
