import { batchAllowance, forecastFrom, reviewBatch, type Lane } from "@drover/core";
import { currentLines, lineAllowance } from "@drover/queue";
import type { Forecast } from "@drover/spec";
import { pauseBatch, readSample, readTally, setFailureWatch, type LaneRow } from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import { modelsOf } from "../submit/check-priced.ts";
import { usageOf } from "../views/batch-view.ts";

/** Often enough, at the start of a batch, to see that nearly all of it fails before much of it has. */
const EARLY_REVIEW_RUNS = 50;

export interface AssessedLane extends Lane {
  isStopped: boolean;
  /** Set where two workers must not both fill the lane's room. */
  turn: number | undefined;
  /** How many runs may end, over the fleet, before the lane needs another look. */
  reviewAfterRuns: number;
}

/** What a lane may be granted now. A batch that should stop by itself is paused here. */
export async function assessLane(backend: Backend, row: LaneRow, capacity: number): Promise<AssessedLane> {
  const { db, persist, limiter } = backend;
  const { batch, ...lane } = row;
  // A key's single runs may be for any model, so one that is throttled must not keep the others out.
  if (!batch) return { ...lane, isBatch: false, isStopped: false, turn: undefined, reviewAfterRuns: Infinity };

  const review = reviewBatch(batch, lane);
  if (review.kind === "judged") await persist(() => setFailureWatch(db, lane.id, review.watch));
  if (review.kind === "pause") {
    const forecast = review.cause === "sample" ? await forecastFor(backend, row, batch, capacity) : undefined;
    await persist(() => pauseBatch(db, lane.id, review.cause, forecast));
  }

  const isStopped = batch.status !== "Running" || review.kind === "pause";
  const now = Date.now();
  const lines = isStopped ? [] : currentLines(await limiter.linesOf(lane.id), now);
  const cap = Math.min(batch.maxRunning ?? Infinity, batch.sample ?? Infinity);
  return {
    ...lane,
    isBatch: true,
    isStopped,
    isThrottled: lines.length > 0,
    priority: batch.priority,
    allowance: isStopped ? 0 : Math.min(batchAllowance(batch, lane), lineAllowance(lines, lane.running, now)),
    turn: cap === Infinity ? undefined : batch.turn,
    reviewAfterRuns: Math.min(cap / 4, batch.watch ? Infinity : EARLY_REVIEW_RUNS),
  };
}

async function forecastFor(
  backend: Backend,
  lane: LaneRow,
  batch: NonNullable<LaneRow["batch"]>,
  capacity: number,
): Promise<Forecast> {
  const { db, persist, planOf, models, limiter } = backend;
  const sampled = batch.total - lane.pending;
  const [steps, tally, plan] = await Promise.all([
    persist(() => readSample(db, lane.id, sampled)),
    persist(() => readTally(db, lane.id)),
    planOf(batch.planHash),
  ]);
  const ceilings = [...modelsOf(plan)].map(async ([model, among]) => {
    const { rpm, tpm, concurrency } = models.limitsOf(model);
    const stated = await limiter.statedLimits(model);
    return {
      steps: among,
      concurrency,
      rpm: Math.min(rpm ?? Infinity, stated.rpm),
      tpm: Math.min(tpm ?? Infinity, stated.tpm),
    };
  });
  const figures = { sampled, failed: batch.failed, remaining: lane.pending, usage: usageOf(tally), steps };
  return forecastFrom(
    figures,
    Math.max(1, Math.min(capacity, batch.maxRunning ?? Infinity)),
    await Promise.all(ceilings),
  );
}
