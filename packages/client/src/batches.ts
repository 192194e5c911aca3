import { batchReceipt, batchResponse, batchResult, type RunStatus } from "@drover/spec";
import { fetchJsonLines } from "./fetch-json-lines.ts";
import type { BatchBody, HoldOptions, SubmitOptions } from "./requests.ts";
import { type Connection, fetchJson } from "./transport.ts";
import { type WaitOptions, waitUntil } from "./wait-until.ts";

const BATCHES = ["v1", "batches"];

export function batchRoutes(connection: Connection) {
  function get(id: string, { waitSeconds, signal }: HoldOptions = {}) {
    const query = { wait: waitSeconds };
    return fetchJson(connection, { method: "GET", path: [...BATCHES, id], query, signal }, batchResponse);
  }

  return {
    get,

    submit(body: BatchBody, { idempotencyKey = crypto.randomUUID(), signal }: SubmitOptions = {}) {
      return fetchJson(connection, { method: "POST", path: BATCHES, body, idempotencyKey, signal }, batchReceipt);
    },

    /** Resolves when every run has ended, well or not. */
    wait(id: string, options: WaitOptions = {}) {
      const poll = (waitSeconds: number) => get(id, { waitSeconds, signal: options.signal });
      return waitUntil(poll, (batch) => batch.status !== "Running", options);
    },

    /** Streams one result per item, in input order. A stream that is cut off throws. */
    results(id: string, { status, signal }: { status?: RunStatus; signal?: AbortSignal } = {}) {
      const path = [...BATCHES, id, "results"];
      return fetchJsonLines(connection, { method: "GET", path, query: { status }, signal }, batchResult);
    },
  };
}
