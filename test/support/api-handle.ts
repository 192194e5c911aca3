import { createClient } from "@drover/client";
import type { RunStatus } from "@drover/spec";
import { until } from "./until.ts";

export const API_KEY = "test-key";

export interface RawRequest {
  /** Sent as JSON, unless it is a string or bytes. */
  body?: unknown;
  /** An undefined value leaves the header out. */
  headers?: Record<string, string | undefined>;
}

export type ApiHandle = ReturnType<typeof apiHandle>;
export type RunHandle = ReturnType<ApiHandle["runOf"]>;

/** A test's ways to call one API. */
export function apiHandle(url: string) {
  const client = createClient({ url, apiKey: API_KEY });

  /** One request, never repeated. `body` is the parsed answer if it is JSON, and its text otherwise. */
  async function request(method: string, path: string, { body, headers }: RawRequest = {}) {
    const type = body === undefined ? undefined : "application/json";
    const wanted = Object.entries({ authorization: `Bearer ${API_KEY}`, "content-type": type, ...headers });
    const response = await fetch(url + path, {
      method,
      headers: wanted.filter(([, value]) => value !== undefined) as [string, string][],
      body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text !== "" && /^application\/json\b/.test(response.headers.get("content-type") ?? "");
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : text };
  }

  function runOf(id: string) {
    const { runs } = client;
    const untilStatus = (...statuses: RunStatus[]) =>
      until(() => runs.get(id).then((run) => statuses.includes(run.status) && run));
    return {
      id,
      get: () => runs.get(id),
      /** Until it has ended, or waits for a person. */
      untilSettled: () => runs.wait(id, { signal: AbortSignal.timeout(60_000) }),
      untilStatus,
      steps: async () => (await runs.steps(id)).steps,
      trace: () => runs.trace(id),
      /** The fields of the trace's events, or of those of one kind. */
      events: async (kind?: string) =>
        (await runs.trace(id)).events.map((event) => event.kind).filter((event) => (kind ?? event.kind) === event.kind),
      cancel: () => runs.cancel(id),
      redrive: () => runs.redrive(id),
      approve: (key: string, answer: object = {}) => runs.approve(id, key, { approved: true, ...answer }),
    };
  }

  /** `fields` are more of the request, such as `input`, `state` and `exec_config`. */
  async function submit(definition: object, fields: object = {}) {
    return runOf((await client.runs.submit({ input: "go", ...definition, ...fields })).run_id);
  }

  return {
    url,
    client,
    request,
    runOf,
    submit,
    /** Submits, and gives the run once it has settled. */
    run: async (definition: object, fields?: object) => (await submit(definition, fields)).untilSettled(),
  };
}
