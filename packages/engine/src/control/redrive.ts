import { DroverError, type RunReceipt } from "@drover/spec";
import { redriveRun } from "@drover/store";
import { RUNS_PENDING, type Backend } from "../backend/backend.ts";
import { receiptOf, requireRun } from "../views/run-summary.ts";

/** Takes up a failed or cancelled run where it stopped. Of several calls at one moment, one acts and all succeed. */
export async function redrive(backend: Backend, runId: string): Promise<RunReceipt> {
  const { db, persist, signals } = backend;
  const { status, generation, error } = await requireRun(backend, runId);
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
  await persist(() => redriveRun(db, runId, generation));
  signals.send(RUNS_PENDING);
  return receiptOf({ id: runId, status: "Pending" });
}
