import type { ItemSource } from "@drover/items";
import type { RunPage } from "@drover/spec";
import { listRuns, type RunFilter } from "@drover/store";
import { openBackend, type EngineOptions } from "./backend/backend.ts";
import { approve, type Answer } from "./control/approve.ts";
import { cancelWholeBatch, pause, resume } from "./control/batch-control.ts";
import { cancel } from "./control/cancel.ts";
import { redriveBatch } from "./control/redrive-batch.ts";
import { redriveWithUpload } from "./control/redrive-upload.ts";
import { redrive } from "./control/redrive.ts";
import { whyCannotAccept } from "./readiness.ts";
import { Registry } from "./registry/registry.ts";
import { planPreparer } from "./submit/prepare-plan.ts";
import type { Submission } from "./submit/submission.ts";
import { submitBatch } from "./submit/submit-batch.ts";
import { submitRun } from "./submit/submit-run.ts";
import { submitUpload } from "./submit/submit-upload.ts";
import { exportBatch, type ExportOptions } from "./views/batch-export.ts";
import { batchFailures } from "./views/batch-results.ts";
import { viewBatch } from "./views/batch-view.ts";
import { readRecord } from "./views/run-record.ts";
import { requireRun, summaryOf } from "./views/run-summary.ts";
import { viewRun, type Wait } from "./views/run-view.ts";
import { viewSteps } from "./views/steps.ts";
import { traceOf } from "./views/trace.ts";

/** Long enough to ride out a quick restart of Postgres, and short enough for a caller to be told of a real outage. */
const PATIENCE_MS = 3000;

export type Desk = ReturnType<typeof openDesk>;

/** All that a caller can ask of the engine. It stores, reads and signals, and executes nothing. */
export function openDesk(options: EngineOptions) {
  const backend = openBackend(options, PATIENCE_MS);
  const registry = new Registry(backend);
  const prepare = planPreparer(backend, registry);

  return {
    registry,
    submitRun: (submission: Submission) => submitRun(backend, prepare, submission),
    submitBatch: (submission: Submission) => submitBatch(backend, prepare, submission),
    submitUpload: (submission: Submission, items: ItemSource) => submitUpload(backend, prepare, submission, items),
    cancel: (runId: string) => cancel(backend, runId),
    redrive: (runId: string, body: unknown) => redrive(backend, runId, body),
    approve: (runId: string, answer: Answer) => approve(backend, runId, answer),
    run: (runId: string, wait: Wait, withTrace?: boolean) => viewRun(backend, runId, wait, withTrace),
    steps: (runId: string, from: number, limit: number) => viewSteps(backend, runId, from, limit),
    trace: async (runId: string) => traceOf(backend, await readRecord(backend, await requireRun(backend, runId))),
    async runs(filter: RunFilter): Promise<RunPage> {
      const runs = await backend.persist(() => listRuns(backend.db, { ...filter, limit: filter.limit + 1 }));
      const page = runs.slice(0, filter.limit).map(summaryOf);
      return { runs: page, next_cursor: (runs.length > page.length && page.at(-1)?.run_id) || null };
    },
    batch: (batchId: string, wait: Wait) => viewBatch(backend, batchId, wait),
    exportBatch: (batchId: string, how: ExportOptions) => exportBatch(backend, batchId, how),
    batchFailures: (batchId: string) => batchFailures(backend, batchId),
    pauseBatch: (batchId: string) => pause(backend, batchId),
    resumeBatch: (batchId: string, body: unknown) => resume(backend, batchId, body),
    cancelBatch: (batchId: string) => cancelWholeBatch(backend, batchId),
    redriveBatch: (batchId: string, body: unknown) => redriveBatch(backend, prepare, batchId, body),
    redriveWithUpload: (batchId: string, body: unknown, items: ItemSource) =>
      redriveWithUpload(backend, prepare, batchId, body, items),
    whyNotReady: () => whyCannotAccept(backend),
    close: backend.close,
  };
}
