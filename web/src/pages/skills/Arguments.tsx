/** Fields made from a tool's JSON Schema. Whatever has no plain field is written as JSON. */
import { ApiError } from "../../core/api";
import type { Schema } from "../../core/tools";
import { Field, type Values } from "../../ui/Form";

interface Argument {
  name: string;
  kind: "text" | "number" | "choice" | "lines" | "json";
  choices: unknown[];
  required: boolean;
  hint: string;
}

/** The field for a schema that lists no properties, but may take some. */
const WHOLE = "(arguments)";

const isObject = (value: unknown): value is Schema =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const objectOf = (value: unknown): Schema => (isObject(value) ? value : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function kindOf({ type, items }: Schema): Argument["kind"] {
  const types = [type].flat().filter((one) => one !== "null");
  const only = types.length === 1 ? types[0] : undefined;
  if (only === "string") return "text";
  if (only === "number" || only === "integer") return "number";
  return only === "array" && objectOf(items).type === "string" ? "lines" : "json";
}

function argumentsOf(schema: Schema): Argument[] {
  return Object.entries(objectOf(schema.properties)).map(([name, value]) => {
    const property = objectOf(value);
    const choices = property.type === "boolean" ? [true, false] : listOf(property.enum);
    const kind = choices.length > 0 ? "choice" : kindOf(property);
    const hints = [
      typeof property.description === "string" &&
        property.description.trim().replace(/[\p{L}\p{N})]$/u, "$&."),
      kind === "lines" && "One on each line.",
      kind === "json" && "As JSON.",
      "default" in property && `The default is ${JSON.stringify(property.default)}.`,
    ];
    const required = listOf(schema.required).includes(name);
    return { name, kind, choices, required, hint: hints.filter(Boolean).join(" ") };
  });
}

/** Prefixed, since a field called "elements" or "action" would hide that member of its form. */
export const fieldOf = (name: string): string => `arguments/${name}`;

function parsed(values: Values, field: string): unknown {
  try {
    return JSON.parse(values.raw(field));
  } catch (failure) {
    throw new ApiError(`This is not JSON. ${(failure as Error).message}`, 422, field);
  }
}

function valueOf({ name, kind, required }: Argument, values: Values): unknown {
  const field = fieldOf(name);
  const text = values.raw(field);
  if (kind === "text") return text || required ? text : undefined;
  if (kind === "number") return values.number(field) ?? undefined;
  if (kind === "lines") return text || required ? text.split("\n").filter(Boolean) : undefined;
  return text.trim() ? parsed(values, field) : undefined;
}

/** What the fields hold. One that is optional and empty is left out. */
export function readArguments(schema: Schema, values: Values): unknown {
  if (values.text(WHOLE)) return parsed(values, WHOLE);
  return Object.fromEntries(argumentsOf(schema).map((one) => [one.name, valueOf(one, values)]));
}

export function Arguments({ schema }: { schema: Schema }) {
  const all = argumentsOf(schema);
  if (all.length === 0 && schema.additionalProperties !== false)
    return <Field name={WHOLE} label="Arguments" type="lines" hint="A JSON object, if any." />;

  const option = (choice: unknown): [string, string] => [
    JSON.stringify(choice),
    typeof choice === "string" ? choice : JSON.stringify(choice),
  ];
  return (
    <>
      {all.map(({ name, kind, choices, required, hint }) => (
        <Field
          key={name}
          name={fieldOf(name)}
          label={required ? name : `${name} (optional)`}
          type={kind === "number" ? "number" : "lines"}
          rows={kind === "text" ? 1 : 3}
          options={kind === "choice" ? [["", "Not set"], ...choices.map(option)] : undefined}
          hint={hint}
        />
      ))}
    </>
  );
}
