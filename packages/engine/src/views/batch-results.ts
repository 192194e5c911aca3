import { textOf } from "@drover/core";
import { hasEnded, parseStored, type BatchFailures, type BatchResult, type RunError } from "@drover/spec";
import { readFailureGroups, readResults } from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import { requireBatch } from "./batch-view.ts";

/** Every item's result as it stands, in input order, a page at a time. An unknown batch is refused before the first. */
export async function batchResults(backend: Backend, batchId: string): Promise<AsyncIterable<BatchResult[]>> {
  const { total, status: batchStatus } = await requireBatch(backend, batchId);
  async function* pages() {
    for (let from = 0; from < total;) {
      const start = from;
      const items = await backend.persist(() => readResults(backend.db, batchId, start));
      yield items.map(({ index, itemId, runId, status, output, error }) => ({
        id: itemId ?? String(index + 1),
        run_id: runId,
        status: batchStatus === "Cancelled" && !hasEnded(status) ? "Cancelled" : status,
        output: output === null ? null : textOf(parseStored(output)),
        error: error === null ? null : parseStored<RunError>(error),
      }));
      from = (items.at(-1)?.index ?? total) + 1;
    }
  }
  return pages();
}

export async function batchFailures(backend: Backend, batchId: string): Promise<BatchFailures> {
  await requireBatch(backend, batchId);
  const groups = await backend.persist(() => readFailureGroups(backend.db, batchId));
  const failures = groups.map(({ code, count, index, itemId, runId, error }) => {
    return {
      code,
      count,
      example: { id: itemId ?? String(index + 1), run_id: runId, error: parseStored<RunError>(error) },
    };
  });
  return { failures };
}
