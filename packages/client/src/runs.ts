import {
  approvalResponse,
  hasSettled,
  type JsonObject,
  runPage,
  runReceipt,
  runResponse,
  stepPage,
  traceResponse,
} from "@drover/spec";
import type { Approval, HoldOptions, PageQuery, RunBody, RunQuery, SubmitOptions } from "./requests.ts";
import { type Connection, fetchJson } from "./transport.ts";
import { type WaitOptions, waitUntil } from "./wait-until.ts";

const RUNS = ["v1", "runs"];

export function runRoutes(connection: Connection) {
  function get(id: string, { waitSeconds, includeTrace, signal }: HoldOptions & { includeTrace?: boolean } = {}) {
    const query = { wait: waitSeconds, include: includeTrace ? "trace" : undefined };
    return fetchJson(connection, { method: "GET", path: [...RUNS, id], query, signal }, runResponse);
  }

  return {
    get,

    /** Resolves once the run is stored. The body may also be a document in any spelling that the API reads. */
    submit(body: RunBody | JsonObject, { idempotencyKey = crypto.randomUUID(), signal }: SubmitOptions = {}) {
      return fetchJson(connection, { method: "POST", path: RUNS, body, idempotencyKey, signal }, runReceipt);
    },

    /** Resolves when the run has ended, well or not, or waits for a person. */
    wait(id: string, options: WaitOptions = {}) {
      const poll = (waitSeconds: number) => get(id, { waitSeconds, signal: options.signal });
      return waitUntil(poll, (run) => hasSettled(run.status), options);
    },

    list(query: RunQuery = {}) {
      return fetchJson(connection, { method: "GET", path: RUNS, query }, runPage);
    },

    steps(id: string, query: PageQuery = {}) {
      return fetchJson(connection, { method: "GET", path: [...RUNS, id, "steps"], query }, stepPage);
    },

    trace(id: string) {
      return fetchJson(connection, { method: "GET", path: [...RUNS, id, "trace"] }, traceResponse);
    },

    cancel(id: string) {
      return fetchJson(connection, { method: "POST", path: [...RUNS, id, "cancel"] }, runReceipt);
    },

    redrive(id: string) {
      return fetchJson(connection, { method: "POST", path: [...RUNS, id, "redrive"] }, runReceipt);
    },

    approve(id: string, key: string, body: Approval) {
      return fetchJson(connection, { method: "POST", path: [...RUNS, id, "approve", key], body }, approvalResponse);
    },
  };
}
