import { batchAllowance, reviewBatch, type Lane } from "@drover/core";
import { lineAllowance } from "@drover/queue";
import { saveReview, type LaneBatch, type LaneRow, type ReviewOutcome } from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import { readLines } from "../metering/batch-lines.ts";
import { forecastBatch } from "./forecast-batch.ts";

export interface AssessedLane extends Lane {
  /** Set where two workers must not both fill the lane's room. */
  turn?: number;
  /** How many runs may end, over the fleet, before the lane needs another look. Undefined if none of them matters. */
  reviewAfterRuns?: number;
}

/** What a lane may be granted now. A batch that should stop by itself is paused here. */
export async function assessLane(backend: Backend, row: LaneRow, capacity: number): Promise<AssessedLane> {
  const { batch, ...lane } = row;
  const usualReview = lane.pending > 0 ? capacity / 2 : undefined;
  // A key's single runs may be for any model, so one that is throttled must not keep the others out.
  if (!batch) return { ...lane, isBatch: false, reviewAfterRuns: usualReview };

  const outcome = await review(backend, lane.id, batch, capacity);
  if (outcome) await backend.persist(() => saveReview(backend.db, lane.id, batch.turn, outcome));
  if (batch.status !== "Running" || outcome?.pauseCause) return { ...lane, isBatch: true, allowance: 0 };

  const { holding } = await readLines(backend, lane.id, await backend.planOf(batch.planHash));
  const allowance = batchAllowance({ ...batch, watch: outcome?.watch ?? batch.watch });
  return {
    ...lane,
    isBatch: true,
    isThrottled: holding.length > 0,
    priority: batch.priority,
    allowance: Math.min(allowance, lineAllowance(holding, lane.running, Date.now())),
    turn: allowance === Infinity ? undefined : batch.turn,
    // A lane with a cap of its own runs dry sooner than the window does.
    reviewAfterRuns: usualReview && Math.min(usualReview, (allowance + lane.running) / 4),
  };
}

async function review(
  backend: Backend,
  id: string,
  batch: LaneBatch,
  capacity: number,
): Promise<ReviewOutcome | undefined> {
  const verdict = reviewBatch(batch, Date.now());
  switch (verdict.kind) {
    case "go_on":
      return undefined;
    case "judged":
      return { watch: verdict.watch };
    case "mostly_failing":
      return { pauseCause: "failures", watch: verdict.watch };
    case "sampled":
      return { pauseCause: "sample", forecast: await forecastBatch(backend, id, batch, capacity) };
  }
}
