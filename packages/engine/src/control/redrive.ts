import { DroverError, readResumeRequest, type RunReceipt } from "@drover/spec";
import { redriveRun } from "@drover/store";
import { RUNS_PENDING, type Backend } from "../backend/backend.ts";
import { accepted, refusal } from "../submit/refusal.ts";
import { requireBatch } from "../views/batch-view.ts";
import { receiptOf, requireRun } from "../views/run-summary.ts";
import { raiseBudget } from "./raise-budget.ts";

/** Takes up a failed or cancelled run where it stopped. Of several calls at one moment, one acts and all succeed. */
export async function redrive(backend: Backend, runId: string, body: unknown): Promise<RunReceipt> {
  const { db, persist, signals } = backend;
  const { budget } = accepted(readResumeRequest(body, backend.settings.limits));
  const { status, generation, error, batchId, isReplaced, planHash, usage } = await requireRun(backend, runId);
  if (isReplaced || (batchId !== undefined && (await requireBatch(backend, batchId)).status === "Cancelled")) {
    const cause = isReplaced ? "Another run has taken over its item" : "Its batch is cancelled";
    throw new DroverError("InvalidRunState", `Run ${runId} cannot be redriven. ${cause}.`);
  }
  if (status !== "Failed" && status !== "Cancelled") {
    throw new DroverError(
      "InvalidRunState",
      `Run ${runId} is ${status}. Only a failed or cancelled run can be redriven.`,
    );
  }
  if (error?.code === "IterationLimitReached") {
    const cause = `Run ${runId} has used up max_iterations, so it would fail again at once.`;
    throw new DroverError("InvalidRunState", `${cause} Start a new run with a higher limit.`);
  }
  if (budget) {
    if (batchId !== undefined)
      throw refusal([{ path: "/budget", message: "This run shares its batch's budget. Raise that one." }]);
    await raiseBudget(backend, { id: runId, planHash, usage }, budget);
  }
  await persist(() => redriveRun(db, runId, generation));
  signals.send(RUNS_PENDING);
  return receiptOf({ id: runId, status: "Pending" });
}
