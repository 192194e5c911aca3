import { setTimeout as sleep } from "node:timers/promises";
import { textOf } from "@drover/core";
import { DroverError, parseStored, type BatchResponse, type BatchResult, type RunError } from "@drover/spec";
import { readBatch, readResults, readTally, type Tally } from "@drover/store";
import { validate as isId } from "uuid";
import type { Backend } from "../backend/backend.ts";
import { runTimestamp } from "./run-summary.ts";
import type { Wait } from "./run-view.ts";

const WAIT_POLL_MS = 50;

async function requireBatch({ db, persist }: Backend, batchId: string) {
  const batch = isId(batchId) ? await persist(() => readBatch(db, batchId)) : undefined;
  if (!batch) throw new DroverError("BatchNotFound", `There is no batch ${batchId}.`);
  return batch;
}

export async function viewBatch(
  backend: Backend,
  batchId: string,
  { waitMs, isCalledOff }: Wait,
): Promise<BatchResponse> {
  const { total, createdAt, workflowName, simulated } = await requireBatch(backend, batchId);
  const giveUpAt = Date.now() + waitMs;
  for (;;) {
    const { counts, usage } = figuresOf(await backend.persist(() => readTally(backend.db, batchId)));
    const hasEnded = counts.completed + counts.failed + counts.cancelled === total;
    if (hasEnded || isCalledOff() || Date.now() >= giveUpAt) {
      return {
        batch_id: batchId,
        workflow_name: workflowName,
        status: hasEnded ? "Completed" : "Running",
        total,
        counts,
        usage,
        created_at: runTimestamp(createdAt),
        simulated: simulated || undefined,
      };
    }
    await sleep(WAIT_POLL_MS);
  }
}

function figuresOf(tally: Tally): Pick<BatchResponse, "counts" | "usage"> {
  const of = (measure: keyof Tally) => tally[measure] ?? 0;
  return {
    counts: {
      pending: of("Pending"),
      running: of("Running") + of("Retrying"),
      interrupted: of("Interrupted"),
      completed: of("Completed"),
      failed: of("Failed"),
      cancelled: of("Cancelled"),
    },
    usage: {
      prompt_tokens: of("prompt_tokens"),
      completion_tokens: of("completion_tokens"),
      cost_usd: of("unpriced_calls") > 0 ? null : of("cost_usd"),
    },
  };
}

/** Every item's result as it stands, in input order, a page at a time. An unknown batch is refused before the first. */
export async function batchResults(backend: Backend, batchId: string): Promise<AsyncIterable<BatchResult[]>> {
  const { total } = await requireBatch(backend, batchId);
  async function* pages() {
    for (let from = 0; from < total;) {
      const start = from;
      const items = await backend.persist(() => readResults(backend.db, batchId, start));
      yield items.map(({ index, itemId, runId, status, output, error }) => ({
        id: itemId ?? String(index + 1),
        run_id: runId,
        status,
        output: output === null ? null : textOf(parseStored(output)),
        error: error === null ? null : parseStored<RunError>(error),
      }));
      from = (items.at(-1)?.index ?? total) + 1;
    }
  }
  return pages();
}
