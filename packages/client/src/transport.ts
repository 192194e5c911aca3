import { DroverError, errorResponse } from "@drover/spec";
import type { z } from "zod";
import { pause } from "./pause.ts";

export interface Connection {
  /** Where the API is served; it may end in a path prefix. */
  url: string;
  apiKey?: string;
  /** In place of the global one. Node's gives up on an answer after five minutes, less than a huge batch can take. */
  fetch?: (url: URL, init: RequestInit) => Promise<Response>;
}

export interface Call {
  method: "GET" | "POST" | "PUT";
  /** Path segments, not yet encoded. */
  path: string[];
  query?: Record<string, string | number | undefined>;
  body?: unknown;
  /** In place of `body`. It is opened again for each try. */
  stream?: { type: string; open: () => ReadableStream<Uint8Array> };
  idempotencyKey?: string;
  signal?: AbortSignal;
}

const RETRY_DELAYS_MS = [100, 400, 1500];
const GATEWAY_STATUSES = new Set([502, 503, 504]);

export async function fetchJson<Body>(connection: Connection, call: Call, schema: z.ZodType<Body>): Promise<Body> {
  return withRetries(call, async () => {
    const response = await fetchOk(connection, call);
    return parseAnswer(connection, await readText(connection, call, response), schema);
  });
}

/** A call is repeated only when the server cannot take the repeat for a second request. */
async function withRetries<Result>(call: Call, attempt: () => Promise<Result>): Promise<Result> {
  const repeatable = call.method !== "POST" || call.idempotencyKey !== undefined;
  for (const delayMs of repeatable ? RETRY_DELAYS_MS : []) {
    try {
      return await attempt();
    } catch (error) {
      if (!isUnavailable(error)) throw error;
    }
    await pause(delayMs, call.signal);
  }
  return attempt();
}

export async function fetchOk(connection: Connection, call: Call): Promise<Response> {
  const response = await fetchOnce(connection, call);
  if (response.ok) return response;
  const body = parseJson(await readText(connection, call, response));
  if (conforms(errorResponse, body)) throw new DroverError(body.error.code, body.error.message, body.error.details);
  if (GATEWAY_STATUSES.has(response.status)) {
    throw new DroverError("Unavailable", `The API at ${connection.url} is unavailable (HTTP ${response.status}).`);
  }
  throw notDrover(connection, `HTTP ${response.status}`);
}

export async function fetchOnce(connection: Connection, call: Call): Promise<Response> {
  const headers = new Headers();
  if (connection.apiKey !== undefined) headers.set("authorization", `Bearer ${connection.apiKey}`);
  if (call.idempotencyKey !== undefined) headers.set("idempotency-key", call.idempotencyKey);
  if (call.body !== undefined) headers.set("content-type", "application/json");
  if (call.stream) headers.set("content-type", call.stream.type);
  const url = toUrl(connection, call);
  // Following a redirect would turn a POST into a GET without a word. And unless a redirect is an error and there is no
  // window to prompt in, fetch keeps a copy of all that it has sent.
  const sending: RequestInit = call.stream
    ? { body: call.stream.open(), duplex: "half", redirect: "error", window: null }
    : { body: JSON.stringify(call.body), redirect: "manual" };
  try {
    return await (connection.fetch ?? fetch)(url, { method: call.method, headers, signal: call.signal, ...sending });
  } catch (cause) {
    throw connectionFailure(connection, call, cause);
  }
}

export async function* fetchBytes(connection: Connection, call: Call): AsyncGenerator<Uint8Array> {
  const { body } = await withRetries(call, () => fetchOk(connection, call));
  try {
    if (body !== null) yield* body;
  } catch (cause) {
    throw connectionFailure(connection, call, cause);
  }
}

export async function readText(connection: Connection, call: Call, response: Response): Promise<string> {
  try {
    return await response.text();
  } catch (cause) {
    throw connectionFailure(connection, call, cause);
  }
}

/** Returns what the server sent, not the schema's copy of it, so keys that a newer server adds are kept. */
export function parseAnswer<Body>(connection: Connection, text: string, schema: z.ZodType<Body>): Body {
  const body = parseJson(text);
  if (conforms(schema, body)) return body;
  throw notDrover(connection, "a body of another shape");
}

function connectionFailure(connection: Connection, call: Call, cause: unknown): unknown {
  if (call.signal?.aborted) return call.signal.reason;
  const reason = cause instanceof Error && cause.cause instanceof Error ? cause.cause.message : "";
  const message = `The API at ${connection.url} cannot be reached${reason && ` (${reason})`}.`;
  return new DroverError("Unavailable", message, [], { cause });
}

export function isUnavailable(error: unknown): error is DroverError {
  return error instanceof DroverError && error.code === "Unavailable";
}

function toUrl(connection: Connection, { path, query = {} }: Call): URL {
  const base = connection.url.endsWith("/") ? connection.url : `${connection.url}/`;
  const url = new URL(path.map(encodeSegment).join("/"), base);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  return url;
}

function encodeSegment(segment: string): string {
  // URL parsers resolve dot segments even when they are percent-encoded, which would call another route.
  if (/^\.{0,2}$/.test(segment) || !segment.isWellFormed()) {
    throw new DroverError("InvalidRequest", `${JSON.stringify(segment)} cannot be used as a name or an id in a URL.`);
  }
  return encodeURIComponent(segment);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function conforms<Body>(schema: z.ZodType<Body>, value: unknown): value is Body {
  return schema.safeParse(value).success;
}

function notDrover(connection: Connection, answer: string): DroverError {
  return new DroverError("InternalError", `${connection.url} answered with ${answer}. Is that the Drover API's URL?`);
}
