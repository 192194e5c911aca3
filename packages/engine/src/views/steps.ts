import { at, describeFailure, stored } from "@drover/core";
import type { StepPage, StepResponse } from "@drover/spec";
import type { Backend } from "../backend/backend.ts";
import { readVariable } from "../scope/read-variable.ts";
import { readRecord, type RunRecord } from "./run-record.ts";
import { requireRun, usageResponseOf } from "./run-summary.ts";
import { visitsOf, type Visit } from "./visits.ts";

/** A page ends early once its outputs come to the size of one value. */
export async function viewSteps(backend: Backend, runId: string, from: number, limit: number): Promise<StepPage> {
  const record = await readRecord(backend, await requireRun(backend, runId));
  const visits = visitsOf(record);
  const page: Visit[] = [];
  let bytes = 0;
  for (const visit of visits.slice(from, from + limit)) {
    if (bytes >= backend.settings.limits.maxValueBytes) break;
    bytes += visit.final?.outputBytes ?? 0;
    page.push(visit);
  }
  const next = from + page.length;
  const steps = await Promise.all(page.map((visit) => stepOf(record, visit)));
  return { steps, next_cursor: next < visits.length ? String(next) : null };
}

async function stepOf({ plan, text }: RunRecord, { task, place, rows, final, usage }: Visit): Promise<StepResponse> {
  const { step, error } = rows.at(-1) ?? {};
  const output = final && place.status === "Completed" ? stored({ taskId: task.id, seq: final.seq }) : undefined;
  return {
    ...place,
    fallback_step_id:
      step === undefined || step === at(plan.nodes, task.node).step ? undefined : at(plan.steps, step).id,
    output: output && (await readVariable(text, output)),
    error: error && { code: error.code, message: describeFailure(error) },
    usage: usageResponseOf(usage),
  };
}
