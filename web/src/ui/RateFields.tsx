import { count } from "../core/format";
import type { Rates } from "../core/types";
import { Field, type Values } from "./Form";

const RATES: [name: keyof Rates, label: string, unit: string][] = [
  ["rpm", "Requests a minute", "RPM"],
  ["tpm", "Tokens a minute", "TPM"],
  ["concurrency", "Calls at a time", "at a time"],
  ["rpd", "Requests a day", "RPD"],
  ["tpd", "Tokens a day", "TPD"],
];

/** "30 RPM, 2 at a time", or nothing. */
export const ratesText = (rates: Rates | null | undefined): string =>
  RATES.flatMap(([name, , unit]) => (rates?.[name] ? `${count(rates[name])} ${unit}` : [])).join(
    ", ",
  );

export const ratesFrom = (values: Values, prefix = ""): Rates =>
  Object.fromEntries(RATES.map(([name]) => [name, values.number(prefix + name)]));

interface Props {
  rates?: Rates | null;
  prefix?: string;
  /** What becomes of a call that would pass one. */
  hint?: string;
}

/** The limits of a model, a slot or the embedder. `prefix` goes before each field's name. */
export function RateFields({ rates, prefix = "", hint }: Props) {
  return (
    <details>
      <summary>Rate limits: {ratesText(rates) || "none"}</summary>
      <div class="stack">
        <div class="grid" style={{ "--least": "130px" }}>
          {RATES.map(([name, label]) => (
            <Field
              key={name}
              name={prefix + name}
              label={label}
              type="number"
              value={rates?.[name]}
              placeholder="No limit"
            />
          ))}
        </div>
        <p class="field-hint">
          They hold across all workers. {hint ?? "A call that would pass one waits its turn."}
        </p>
      </div>
    </details>
  );
}
