import type { Usage } from "@drover/core";
import { DroverError, type RunReceipt, type RunSummary, type UsageResponse } from "@drover/spec";
import type { Run } from "@drover/store";
import { validate as isId } from "uuid";
import type { Backend } from "../backend/backend.ts";

export async function requireRun({ store }: Backend, runId: string) {
  const run = isId(runId) ? await store.readRun(runId) : undefined;
  if (!run) throw new DroverError("RunNotFound", `There is no run ${runId}.`);
  return run;
}

/** A run has one trace, under its own id. */
export function receiptOf({ id, status }: Pick<Run, "id" | "status">): RunReceipt {
  return { run_id: id, trace_id: id, status };
}

export function summaryOf(run: Run): RunSummary {
  return {
    ...receiptOf(run),
    workflow_name: run.workflowName,
    workflow_version: run.workflowVersion,
    batch_id: run.batchId,
    created_at: runTimestamp(run.createdAt),
    completed_at: run.endedAt && runTimestamp(run.endedAt),
    simulated: run.simulated || undefined,
    metadata: run.metadata,
    usage: usageResponseOf(run.usage),
    error: run.error,
  };
}

export function usageResponseOf({ promptTokens, completionTokens, costUsd }: Usage): UsageResponse {
  return { prompt_tokens: promptTokens, completion_tokens: completionTokens, cost_usd: costUsd };
}

/** As ArcFlow's server writes a run's times. Those of a trace end in `Z`. */
export function runTimestamp(time: Date | number): string {
  return new Date(time).toISOString().replace("Z", "+00:00");
}
