import {
  batchFailures,
  batchReceipt,
  batchRedriven,
  type BatchResponse,
  batchResponse,
  batchResult,
  type Budget,
  type JsonObject,
  type RunStatus,
} from "@drover/spec";
import { fetchJsonLines } from "./fetch-json-lines.ts";
import type {
  BatchBody,
  HoldOptions,
  ItemFile,
  RedriveBody,
  ResultsQuery,
  SubmitOptions,
  UploadBody,
} from "./requests.ts";
import { type Call, type Connection, fetchBytes, fetchJson } from "./transport.ts";
import { upload } from "./upload.ts";
import { type WaitOptions, waitUntil } from "./wait-until.ts";

const BATCHES = ["v1", "batches"];
const WATCH_SECONDS = 0.5;

export function batchRoutes(connection: Connection) {
  function get(id: string, { waitSeconds, signal }: HoldOptions = {}) {
    const query = { wait: waitSeconds };
    return fetchJson(connection, { method: "GET", path: [...BATCHES, id], query, signal }, batchResponse);
  }

  function control(id: string, action: string, body?: object) {
    return fetchJson(connection, { method: "POST", path: [...BATCHES, id, action], body }, batchResponse);
  }

  return {
    get,

    submit(body: BatchBody, { idempotencyKey = crypto.randomUUID(), signal }: SubmitOptions = {}) {
      return fetchJson(connection, { method: "POST", path: BATCHES, body, idempotencyKey, signal }, batchReceipt);
    },

    /** Submits a batch whose items are streamed from a file. */
    upload(
      body: UploadBody | JsonObject,
      file: ItemFile,
      { idempotencyKey = crypto.randomUUID(), signal }: SubmitOptions = {},
    ) {
      return upload(connection, { method: "POST", path: BATCHES, body, idempotencyKey, signal }, file, batchReceipt);
    },

    /** Resolves when every run has ended, well or not, or the batch is paused or cancelled. */
    wait(id: string, options: WaitOptions = {}) {
      const poll = (waitSeconds: number) => get(id, { waitSeconds, signal: options.signal });
      return waitUntil(poll, (batch) => batch.status !== "Running", options);
    },

    /** Shows the batch to `isDone` about twice a second, until it says so. */
    watch(id: string, isDone: (batch: BatchResponse) => boolean, options: WaitOptions = {}) {
      const poll = (waitSeconds: number) => get(id, { waitSeconds, signal: options.signal });
      return waitUntil(poll, isDone, options, WATCH_SECONDS);
    },

    /** Streams one result per item, in input order. A stream that is cut off throws. */
    results(id: string, { status, signal }: { status?: RunStatus; signal?: AbortSignal } = {}) {
      const path = [...BATCHES, id, "results"];
      return fetchJsonLines(connection, { method: "GET", path, query: { status }, signal }, batchResult);
    },

    /** The same as the bytes of a file. */
    download(id: string, query: ResultsQuery, signal?: AbortSignal) {
      return fetchBytes(connection, { method: "GET", path: [...BATCHES, id, "results"], query, signal });
    },

    failures(id: string) {
      return fetchJson(connection, { method: "GET", path: [...BATCHES, id, "failures"] }, batchFailures);
    },

    pause: (id: string) => control(id, "pause"),
    resume: (id: string, budget?: Budget) => control(id, "resume", { budget }),
    cancel: (id: string) => control(id, "cancel"),

    /** `corrections` stands in for the body's `items`. */
    redrive(id: string, body: RedriveBody | JsonObject = {}, corrections?: ItemFile) {
      const call: Call = { method: "POST", path: [...BATCHES, id, "redrive"], body };
      return corrections
        ? upload(connection, call, corrections, batchRedriven)
        : fetchJson(connection, call, batchRedriven);
    },
  };
}
