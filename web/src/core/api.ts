/** The one client of the API. Every failure becomes an ApiError with a sentence for a person. */
import { signal } from "@preact/signals";
import { connection, engineUrl } from "./settings";
import type { Page } from "./types";

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 if the engine could not be reached. */
    readonly status = 0,
    /** The field at fault, such as "model_config/temperature". */
    readonly field?: string,
    /** The whole of the engine's problem details. */
    readonly problem?: Record<string, unknown>,
  ) {
    super(message);
  }
}

export const asApiError = (error: unknown): ApiError =>
  error instanceof ApiError
    ? error
    : new ApiError(error instanceof Error ? error.message : String(error));

/** For a catch: what is not there becomes null. */
export function unlessMissing(error: unknown): null {
  if (asApiError(error).status !== 404) throw error;
  return null;
}

/** The token that the engine has refused, so that nothing goes on trying it. */
export const refusedToken = signal<string | null>(null);

/** A path with each value encoded as one segment: path`/agents/${id}`. */
export const path = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** "?a=1&b=2", leaving out what is empty. */
export function query(members: Record<string, string | number | null | undefined>): string {
  const given = Object.entries(members).filter(([, value]) => value != null && value !== "");
  return given.length
    ? `?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}`
    : "";
}

async function problemOf(response: Response): Promise<ApiError> {
  const problem = (await response.json().catch(() => ({}))) as { detail?: string; field?: string };
  const detail = problem.detail ?? `The engine answered ${response.status}.`;
  return new ApiError(detail, response.status, problem.field?.replace(/^\//, ""), problem);
}

/** For bytes and streams. `route` is below /v1. */
export async function fetchRaw(
  route: string,
  init: RequestInit = {},
  to = connection.peek(),
): Promise<Response> {
  const base = to === connection.peek() ? engineUrl.peek() : to.url.replace(/\/+$/, "");
  const headers = { ...(to.token && { Authorization: `Bearer ${to.token}` }), ...init.headers };
  const response = await fetch(`${base}/v1${route}`, { ...init, headers }).catch(() => {
    throw new ApiError(`The engine at ${base || location.origin} cannot be reached.`);
  });

  if (response.ok) return response;
  const error = await problemOf(response);
  // A provider's refusal of its key says nothing of this browser's token.
  const isOurs = !String(error.problem?.error_code).startsWith("PROVIDER-");
  if (error.status === 401 && isOurs && to === connection.peek()) refusedToken.value = to.token;
  throw error;
}

async function send<T>(
  method: string,
  route: string,
  body?: unknown,
  more?: HeadersInit,
): Promise<T> {
  const headers = { "Content-Type": "application/json", ...more };
  const response = await fetchRaw(route, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  return (text ? JSON.parse(text) : undefined) as T;
}

export interface Outcome {
  warnings?: string[];
}

export const api = {
  get: <T>(route: string) => send<T>("GET", route),
  post: <T = Outcome>(route: string, body?: unknown, headers?: HeadersInit) =>
    send<T>("POST", route, body, headers),
  put: <T = Outcome>(route: string, body: unknown) => send<T>("PUT", route, body),
  delete: <T = Outcome>(route: string, body?: unknown) => send<T>("DELETE", route, body),

  /** The rows of every page. */
  async all<T>(route: string): Promise<T[]> {
    const paged = `${route}${route.includes("?") ? "&" : "?"}per_page=100&page=`;
    const rows: T[] = [];
    for (let page = 1, last = 1; page <= last; page++) {
      const reply = await send<Page<T>>("GET", paged + page);
      rows.push(...reply.data);
      last = reply.total_pages;
    }
    return rows;
  },
};
