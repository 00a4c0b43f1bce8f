/** Forms whose fields are named as the API names them, so that a refusal marks the right one.
 * What was typed stays in the page until a save succeeds. */
import { signal, useSignal, type Signal } from "@preact/signals";
import { createContext, type ComponentChildren } from "preact";
import { useContext, useId, useRef } from "preact/hooks";
import { ApiError, asApiError } from "../core/api";
import { may, type Need } from "../core/rights";
import { Button } from "./Button";
import { Notice } from "./parts";

/** What a form holds, read by field name. */
export class Values {
  constructor(private data: FormData) {}

  /** Exactly as typed. */
  raw = (name: string): string => String(this.data.get(name) ?? "");
  text = (name: string): string => this.raw(name).trim();
  checked = (name: string): boolean => this.data.has(name);
  list = (name: string): string[] => this.data.getAll(name).map(String);

  /** Null if left empty. Takes "$2.50" and "2,50"; refuses "1,000", which reads two ways. */
  number(name: string): number | null {
    const text = this.text(name).replace(/^\$|\s/g, "");
    if (text === "") return null;
    if (/^-?(\d+([.]\d*|,\d{1,2})?|[.]\d+)$/.test(text)) return Number(text.replace(",", "."));
    throw new ApiError("Write a plain number, such as 1000 or 2.5.", 422, name);
  }
}

const Refusal = createContext<Signal<ApiError | null>>(signal(null));

interface FormProps {
  /** Throw, or let the API throw, to refuse. */
  onSubmit: (values: Values, form: HTMLFormElement) => Promise<unknown>;
  /** The label of the submit button. Without it, bring your own. */
  action?: string;
  /** More buttons, before that one. */
  buttons?: ComponentChildren;
  /** A second thing to do with the values, which is refused in the same way. */
  also?: { action: string; run: (values: Values) => Promise<unknown> };
  /** Without this right it can only be read. */
  needs?: Need;
  class?: string;
  children: ComponentChildren;
}

/** Enter alone cannot submit from a field of several lines. */
function submitOnCtrlEnter(event: KeyboardEvent) {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  (event.currentTarget as HTMLFormElement).requestSubmit();
}

export function Form({ onSubmit, action, buttons, also, children, ...props }: FormProps) {
  const refusal = useSignal<ApiError | null>(null);
  const busy = useSignal(false);
  const element = useRef<HTMLFormElement>(null);

  async function attempt(act: FormProps["onSubmit"]) {
    const form = element.current!;
    refusal.value = null;
    try {
      await act(new Values(new FormData(form)), form);
    } catch (failure) {
      const error = asApiError(failure);
      const field = form.elements.namedItem(error.field ?? "");
      const marked = field instanceof HTMLElement && field.closest(".field");
      refusal.value = marked ? error : new ApiError(error.message, error.status);
      if (marked) {
        for (const fold of form.querySelectorAll("details"))
          if (fold.contains(field)) fold.open = true;
        field.focus();
      }
    }
  }

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    if (busy.value) return;
    busy.value = true;
    await attempt(onSubmit);
    busy.value = false;
  }

  if (!may(props.needs))
    return (
      <fieldset disabled class={`form ${props.class ?? ""}`}>
        {children}
      </fieldset>
    );
  return (
    <form
      ref={element}
      class={`form ${props.class ?? ""}`}
      noValidate
      aria-busy={busy.value}
      onSubmit={submit}
      onKeyDown={submitOnCtrlEnter}
    >
      <Refusal.Provider value={refusal}>{children}</Refusal.Provider>
      {refusal.value && !refusal.value.field && <Notice tone="bad">{refusal.value.message}</Notice>}
      {action && (
        <div class="form-actions">
          {buttons}
          {also && <Button onClick={() => attempt(also.run)}>{also.action}</Button>}
          <Button submit kind="primary">
            {action}
          </Button>
        </div>
      )}
    </form>
  );
}

interface FieldProps {
  name: string;
  label: string;
  /** What it starts with. Later changes of this do not overwrite what was typed. */
  value?: string | number | null;
  type?: "text" | "number" | "password" | "lines";
  /** Makes it a list of [value, label] to choose from. */
  options?: readonly (readonly [string, string])[];
  /** Offered while typing; anything else is allowed too. */
  suggestions?: readonly string[];
  hint?: ComponentChildren;
  placeholder?: string;
  rows?: number;
  /** What a password manager may put here. */
  fill?: "username" | "current-password" | "new-password";
  disabled?: boolean;
  onInput?: (value: string) => void;
}

export function Field({
  name,
  label,
  type = "text",
  options,
  suggestions,
  hint,
  ...props
}: FieldProps) {
  const id = useId();
  const typed = useSignal<string | null>(null);
  const refusal = useContext(Refusal).value;
  // The engine calls a field by its name in the API, and a person knows it by its label.
  const error = refusal?.field === name ? refusal.message.replace(`"${name}"`, label) : undefined;
  const shared = {
    id,
    name,
    value: typed.value ?? props.value ?? options?.[0]?.[0] ?? "",
    disabled: props.disabled,
    "aria-invalid": error !== undefined,
    "aria-describedby": error || hint ? `${id}-note` : undefined,
    onInput({ currentTarget }: { currentTarget: { value: string } }) {
      typed.value = currentTarget.value;
      props.onInput?.(currentTarget.value);
    },
  };

  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options ? (
        <select {...shared}>
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      ) : type === "lines" ? (
        <textarea {...shared} rows={props.rows ?? 4} placeholder={props.placeholder} />
      ) : (
        <input
          {...shared}
          type={(type === "password" ? type : "text") as "text"}
          inputMode={type === "number" ? "decimal" : undefined}
          autocomplete={props.fill ?? "off"}
          list={suggestions && `${id}-list`}
          placeholder={props.placeholder}
        />
      )}
      {suggestions && (
        <datalist id={`${id}-list`}>
          {suggestions.map((text) => (
            <option key={text} value={text} />
          ))}
        </datalist>
      )}
      {error ? (
        <p id={`${id}-note`} class="field-error" role="alert">
          {error}
        </p>
      ) : (
        hint && (
          <p id={`${id}-note`} class="field-hint">
            {hint}
          </p>
        )
      )}
    </div>
  );
}

interface CheckProps {
  name: string;
  label: ComponentChildren;
  /** For several boxes under one name: see Values.list. */
  value?: string;
  checked?: boolean;
  hint?: ComponentChildren;
}

export function Check({ name, label, value, checked, hint }: CheckProps) {
  const chosen = useSignal<boolean | null>(null);
  return (
    <label class="check">
      <input
        type="checkbox"
        name={name}
        value={value ?? "on"}
        checked={chosen.value ?? checked ?? false}
        onChange={(event) => (chosen.value = event.currentTarget.checked)}
      />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}
