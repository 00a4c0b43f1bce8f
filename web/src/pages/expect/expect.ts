/** Expectations as the API has them, and as a form does. See the manual's page on them. */
import { ApiError } from "../../core/api";
import type { Values } from "../../ui/Form";

export interface Expect {
  files?: string[];
  contains?: string[];
  /** While it is being typed, it may be text that is not JSON yet. */
  schema?: unknown;
  command?: string;
  retries?: number;
}

export interface Verdict {
  type: "file" | "contains" | "schema" | "command";
  subject: string | null;
  passed: boolean;
  detail?: string;
}

export interface CheckResult {
  kind: "check_result";
  try: number;
  outcome: "passed" | "handed_back" | "warned" | "failed";
  checks: Verdict[];
  error?: string;
}

export type Typed = Record<keyof Expect, string>;

const USUAL_RETRIES = 2;

export const typedOf = (expect?: Expect | null): Typed => ({
  files: [expect?.files ?? []].flat().join("\n"),
  contains: [expect?.contains ?? []].flat().join("\n"),
  schema:
    typeof expect?.schema === "object"
      ? JSON.stringify(expect.schema, null, 2)
      : String(expect?.schema ?? ""),
  command: expect?.command ?? "",
  retries: `${expect?.retries ?? USUAL_RETRIES}`,
});

function linesOf(text: string): string[] | undefined {
  const lines = text.split("\n").flatMap((line) => line.trim() || []);
  return lines.length > 0 ? lines : undefined;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text.trim() || undefined;
  }
}

/** Undefined if it expects nothing. */
export function expectOf(typed: Typed): Expect | undefined {
  const expect = {
    files: linesOf(typed.files),
    contains: linesOf(typed.contains),
    schema: parsed(typed.schema),
    command: typed.command.trim() || undefined,
  };
  const retries = Number(typed.retries) === USUAL_RETRIES ? undefined : Number(typed.retries);
  return Object.values(expect).some((part) => part !== undefined)
    ? { ...expect, retries }
    : undefined;
}

/** Why its schema cannot be sent, if it cannot. */
export function schemaFault(expect?: Expect): string | undefined {
  try {
    if (typeof expect?.schema === "string") JSON.parse(expect.schema);
  } catch (error) {
    return `The schema is not JSON: ${(error as Error).message}`;
  }
}

/** What the ExpectFields of a form hold. */
export function expectFrom(values: Values): Expect | undefined {
  const expect = parsed(values.raw("expect")) as Expect | undefined;
  const fault = schemaFault(expect);
  if (fault) throw new ApiError(fault, 422, "expect/schema");
  return expect;
}

/** In a few words. */
export function gistOf(expect?: Expect | null): string {
  return [
    expect?.files?.length && `writes ${expect.files.join(", ")}`,
    expect?.contains?.length && `says “${expect.contains.join("”, “")}”`,
    expect?.schema && "fits a schema",
    expect?.command && `passes ${expect.command}`,
  ]
    .filter(Boolean)
    .join("; ");
}
