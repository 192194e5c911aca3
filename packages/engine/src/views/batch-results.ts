import { textOf } from "@drover/core";
import {
  hasEnded,
  parseStored,
  type BatchFailures,
  type BatchResponse,
  type BatchResult,
  type RunError,
} from "@drover/spec";
import { readFailureGroups, type ItemResult } from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import { requireBatch } from "./batch-view.ts";

/** Every item's result as it stands, in input order, a page at a time. `read` gives the page from an index on. */
export async function* batchResults<Row extends ItemResult>(
  { total, status: batchStatus }: Pick<BatchResponse, "total" | "status">,
  read: (from: number) => Promise<Row[]>,
): AsyncGenerator<{ row: Row; result: BatchResult }[]> {
  for (let from = 0; from < total;) {
    const rows = await read(from);
    yield rows.map((row) => {
      const { index, itemId, runId, status, output, error } = row;
      const result = {
        id: itemId ?? String(index + 1),
        run_id: runId,
        status: batchStatus === "Cancelled" && !hasEnded(status) ? "Cancelled" : status,
        output: output === null ? null : textOf(parseStored(output)),
        error: error === null ? null : parseStored<RunError>(error),
      };
      return { row, result };
    });
    from = (rows.at(-1)?.index ?? total) + 1;
  }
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
