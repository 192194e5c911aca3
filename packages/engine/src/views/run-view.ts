import { hasEnded, hasSettled, type RunResponse } from "@drover/spec";
import type { Backend } from "../backend/backend.ts";
import { asksOf, interruptOf } from "./interrupts.ts";
import { resultOf } from "./result.ts";
import { readRecord } from "./run-record.ts";
import { requireRun, runTimestamp, summaryOf } from "./run-summary.ts";
import { traceOf } from "./trace.ts";

export interface Wait {
  waitMs: number;
  /** Asked at each look, and so at least once a second. */
  isCalledOff: () => boolean;
}

export async function viewRun(backend: Backend, runId: string, wait: Wait, withTrace = false): Promise<RunResponse> {
  const run = await whenSettled(backend, runId, wait);
  const view: RunResponse = summaryOf(run);
  const mayBeAsking = !hasEnded(run.status) && (await backend.planOf(run.planHash)).hasGates;
  if (run.output === undefined && !mayBeAsking && !withTrace) return view;

  const record = await readRecord(backend, run);
  if (run.output !== undefined) view.result = await resultOf(record, run.output, backend.settings.limits);
  const unanswered = mayBeAsking ? asksOf(record).filter(({ sequel }) => !sequel) : [];
  if (unanswered.length > 0) {
    view.interrupts = await Promise.all(unanswered.map((ask) => interruptOf(record, ask)));
    view.interrupt = view.interrupts[0];
  }
  if (run.status === "Interrupted") {
    view.completed_at = runTimestamp(record.rows.reduce((latest, row) => Math.max(latest, row.finishedAt), 0));
  }
  if (withTrace) view.trace = (await traceOf(backend, record)).events;
  return view;
}

/** The run once it has ended or paused, or as it is when the wait is over. */
async function whenSettled(backend: Backend, runId: string, { waitMs, isCalledOff }: Wait) {
  if (waitMs === 0) return requireRun(backend, runId);
  let isOver = false;
  let lookAgain: (() => void) | undefined;
  const timer = setTimeout(() => {
    isOver = true;
    lookAgain?.();
  }, waitMs);
  const stopListening = backend.signals.listen(runId, () => lookAgain?.());
  try {
    for (;;) {
      // Made before the read, so that a signal which comes during it is not missed.
      const news = new Promise<void>((resolve) => (lookAgain = resolve));
      const run = await requireRun(backend, runId);
      if (hasSettled(run.status) || isOver || isCalledOff()) return run;
      await news;
    }
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}
