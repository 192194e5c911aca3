import { forecastFrom } from "@drover/core";
import type { Forecast } from "@drover/spec";
import { readSample, readTally, type LaneBatch } from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import { modelsOf } from "../submit/check-priced.ts";
import { usageOf } from "../views/batch-view.ts";

/** What the rest of a batch will take, going by its sample, the fleet as it is now and each model's known limits. */
export async function forecastBatch(
  backend: Backend,
  id: string,
  batch: LaneBatch,
  capacity: number,
): Promise<Forecast> {
  const { db, persist, planOf, models, limiter } = backend;
  const { total, pending, failed, maxRunning, planHash } = batch;
  const sampled = total - pending;
  const [steps, tally, plan] = await Promise.all([
    persist(() => readSample(db, id, sampled)),
    persist(() => readTally(db, id)),
    planOf(planHash),
  ]);
  const ceilings = [...modelsOf(plan)].map(async ([model, among]) => {
    const { rpm = Infinity, tpm = Infinity, concurrency } = models.limitsOf(model);
    const stated = await limiter.statedLimits(model);
    return { steps: among, concurrency, rpm: Math.min(rpm, stated.rpm), tpm: Math.min(tpm, stated.tpm) };
  });
  const slots = Math.max(1, Math.min(capacity, maxRunning ?? Infinity));
  const figures = { sampled, failed, remaining: pending, usage: usageOf(tally), steps };
  return forecastFrom(figures, slots, await Promise.all(ceilings));
}
