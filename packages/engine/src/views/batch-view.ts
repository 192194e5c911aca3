import { setTimeout as sleep } from "node:timers/promises";
import type { Usage } from "@drover/core";
import { DroverError, type BatchResponse } from "@drover/spec";
import { readBatch, readBudget, readTally, type Tally } from "@drover/store";
import { validate as isId } from "uuid";
import type { Backend } from "../backend/backend.ts";
import { explainBatch } from "./batch-reasons.ts";
import { runTimestamp, usageResponseOf } from "./run-summary.ts";
import type { Wait } from "./run-view.ts";

const [SHORTEST_POLL_MS, LONGEST_POLL_MS] = [20, 500];

export async function requireBatch({ db, persist }: Backend, batchId: string) {
  const batch = isId(batchId) ? await persist(() => readBatch(db, batchId)) : undefined;
  if (!batch) throw new DroverError("BatchNotFound", `There is no batch ${batchId}.`);
  return batch;
}

/** It reads counters, never runs, so it takes as long for a million items as for ten. */
export async function viewBatch(backend: Backend, batchId: string, wait?: Wait): Promise<BatchResponse> {
  const { db, persist } = backend;
  const startedAt = Date.now();
  const giveUpAt = startedAt + (wait?.waitMs ?? 0);
  let leftAtStart: number | undefined;
  for (;;) {
    const batch = await requireBatch(backend, batchId);
    const tally = await persist(() => readTally(db, batchId));
    const counts = countsOf(tally, batch.status === "Cancelled");
    const left = batch.total - counts.completed - counts.failed - counts.cancelled;
    leftAtStart ??= left;
    const status = left === 0 && batch.status !== "Cancelled" ? "Completed" : batch.status;
    if (status === "Running" && Date.now() < giveUpAt && !wait?.isCalledOff()) {
      // Seldom while the end looks far off, and often once it is near.
      const waitedMs = Date.now() - startedAt;
      const expectedMs = Math.min(waitedMs, (waitedMs * left) / Math.max(1, leftAtStart - left));
      await sleep(Math.min(Math.max(expectedMs / 4, SHORTEST_POLL_MS), LONGEST_POLL_MS, giveUpAt - Date.now()));
      continue;
    }

    const view: BatchResponse = {
      batch_id: batchId,
      workflow_name: batch.workflowName,
      status,
      total: batch.total,
      counts,
      usage: usageResponseOf(usageOf(tally)),
      budget: await persist(() => readBudget(db, batchId)),
      priority: batch.priority,
      concurrency: batch.maxRunning ?? undefined,
      sample: batch.sample ?? undefined,
      forecast: batch.forecast ?? undefined,
      pause_cause: (status === "Paused" && batch.pauseCause) || undefined,
      created_at: runTimestamp(batch.createdAt),
      simulated: batch.simulated || undefined,
    };
    return { ...view, ...(await explainBatch(backend, view, { ...batch, retrying: tally.Retrying ?? 0 })) };
  }
}

/** The runs of a cancelled batch are as good as cancelled before they are marked so. */
function countsOf(tally: Tally, isCancelled: boolean): BatchResponse["counts"] {
  const { Pending = 0, Running = 0, Retrying = 0, Interrupted = 0, Completed = 0, Failed = 0, Cancelled = 0 } = tally;
  const ended = { completed: Completed, failed: Failed, cancelled: Cancelled };
  if (!isCancelled) return { pending: Pending, running: Running + Retrying, interrupted: Interrupted, ...ended };
  return {
    pending: 0,
    running: 0,
    interrupted: 0,
    ...ended,
    cancelled: Cancelled + Pending + Running + Retrying + Interrupted,
  };
}

export function usageOf({ prompt_tokens = 0, completion_tokens = 0, cost_usd = 0, unpriced_calls = 0 }: Tally): Usage {
  return {
    promptTokens: prompt_tokens,
    completionTokens: completion_tokens,
    costUsd: unpriced_calls > 0 ? null : cost_usd,
  };
}
