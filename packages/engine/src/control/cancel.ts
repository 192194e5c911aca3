import { DroverError, type RunReceipt } from "@drover/spec";
import { cancelRun } from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import { receiptOf, requireRun } from "../views/run-summary.ts";

/** Ends the run at once. Workers abort its calls when they hear of it, and drop its jobs as they come up. */
export async function cancel(backend: Backend, runId: string): Promise<RunReceipt> {
  const { db, persist, signals } = backend;
  await requireRun(backend, runId);
  const status = (await persist(() => cancelRun(db, runId))) ? "Cancelled" : (await requireRun(backend, runId)).status;
  if (status !== "Cancelled") {
    throw new DroverError("InvalidRunState", `Run ${runId} has already ended as ${status}, so it cannot be cancelled.`);
  }
  signals.send(runId);
  return receiptOf({ id: runId, status });
}
