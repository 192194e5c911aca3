import { DroverError, readResumeRequest, type BatchResponse } from "@drover/spec";
import { cancelBatch, cancelNextPage, pauseBatch, readTally, resumeBatch } from "@drover/store";
import { RUNS_PENDING, type Backend } from "../backend/backend.ts";
import { accepted } from "../submit/refusal.ts";
import { requireBatch, usageOf, viewBatch } from "../views/batch-view.ts";
import { raiseBudget } from "./raise-budget.ts";

/** So that a batch of usual size is marked whole by the time of the answer. Workers mark the rest of a larger one. */
const PAGES_CANCELLED_AT_ONCE = 4;

export async function pause(backend: Backend, batchId: string): Promise<BatchResponse> {
  await requireStatus(backend, batchId, ["Running", "Paused"], "paused");
  await backend.persist(() => pauseBatch(backend.db, batchId));
  return viewBatch(backend, batchId);
}

/** A batch that is running takes the new budget, and goes on running. */
export async function resume(backend: Backend, batchId: string, body: unknown): Promise<BatchResponse> {
  const { db, persist, signals, settings } = backend;
  const { budget } = accepted(readResumeRequest(body, settings.limits));
  await requireStatus(backend, batchId, ["Running", "Paused"], "resumed");
  if (budget) {
    const { planHash } = await requireBatch(backend, batchId);
    await raiseBudget(
      backend,
      { id: batchId, planHash, usage: usageOf(await persist(() => readTally(db, batchId))) },
      budget,
    );
  }
  await persist(() => resumeBatch(db, batchId));
  signals.send(RUNS_PENDING);
  return viewBatch(backend, batchId);
}

export async function cancelWholeBatch(backend: Backend, batchId: string): Promise<BatchResponse> {
  const { db, persist } = backend;
  await requireStatus(backend, batchId, ["Running", "Paused", "Cancelled"], "cancelled");
  await persist(() => cancelBatch(db, batchId));
  for (let page = 0; page < PAGES_CANCELLED_AT_ONCE; page++) {
    if (!(await persist(() => cancelNextPage(db, batchId)))) break;
  }
  return viewBatch(backend, batchId);
}

export async function requireStatus(
  backend: Backend,
  batchId: string,
  allowed: BatchResponse["status"][],
  done: string,
): Promise<BatchResponse> {
  const batch = await viewBatch(backend, batchId);
  if (allowed.includes(batch.status)) return batch;
  throw new DroverError("InvalidRunState", `Batch ${batchId} is ${batch.status}, so it cannot be ${done}.`);
}
