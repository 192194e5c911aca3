import * as fc from "fast-check";
import { expect, test } from "vitest";
import { batchAllowance, reviewBatch, type BatchStanding, type FailureWatch } from "./batch-review.ts";

const NOW = 1_000_000;
const onTrial = (width = 100, ageMs = 0): FailureWatch => ({
  kind: "on_trial",
  width,
  since: NOW - ageMs,
  ended: 0,
  failed: 0,
});
const trusted = (ended = 0, failed = 0): FailureWatch => ({ kind: "trusted", ended, failed });
const reported = (ended: number, failed: number): FailureWatch => ({ kind: "reported", ended, failed });

function standing(given: Partial<BatchStanding>): BatchStanding {
  const counts = { total: 10_000, running: 0, retrying: 0, completed: 0, failed: 0, cancelled: 0, ...given };
  const { total, running, retrying, completed, failed, cancelled } = counts;
  const pending = total - running - retrying - completed - failed - cancelled;
  const limits = { maxRunning: null, sample: null, affordableCalls: null };
  return { status: "Running", watch: trusted(), pending, ...limits, ...counts };
}

const GO_ON = { kind: "go_on" };
const judged = (watch: FailureWatch) => ({ kind: "judged", watch });
const failing = (watch: FailureWatch) => ({ kind: "mostly_failing", watch });

test.for<[string, Partial<BatchStanding>, object]>([
  ["a new batch is put on trial", { watch: null }, judged(onTrial())],
  ["its width doubles, once however late", { watch: onTrial(100, 60_000), running: 100 }, judged(onTrial(200))],
  ["not too soon", { watch: onTrial(100, 500), running: 100 }, GO_ON],
  ["not while it is unused", { watch: onTrial(100, 60_000), running: 10 }, GO_ON],
  ["not with only failures to show", { watch: onTrial(100, 60_000), running: 95, failed: 5 }, GO_ON],
  ["a paused one is left alone", { status: "Paused", failed: 500 }, GO_ON],
  ["49 failures are too few to judge", { failed: 49 }, GO_ON],
  ["nine in ten are nearly all", { failed: 45, completed: 5 }, failing(reported(50, 45))],
  ["fewer are not", { watch: onTrial(), failed: 44, completed: 6 }, judged(trusted(50, 44))],
  ["a good start hides nothing", { watch: trusted(5000), completed: 5000, failed: 50 }, failing(reported(5050, 50))],
  ["on trial, runs under way may yet succeed", { watch: onTrial(), failed: 60, running: 40 }, GO_ON],
  ["unless they are too few", { watch: onTrial(), failed: 90, running: 10 }, failing(reported(90, 90))],
  ["or the failures too many", { watch: onTrial(800), failed: 200, running: 600 }, failing(reported(200, 200))],
  ["a small rest is not worth a pause", { total: 249, failed: 50 }, GO_ON],
  ["nor is the rest of a sample", { sample: 100, failed: 50 }, GO_ON],
  ["reported failures do not pause it again", { watch: reported(50, 50), failed: 150 }, judged(reported(150, 150))],
  ["until it has done well", { watch: reported(50, 50), failed: 50, completed: 50 }, judged(trusted(100, 50))],
  [
    "failures taken back move the stretch",
    { watch: trusted(90, 30), completed: 60, failed: 20 },
    judged(trusted(80, 20)),
  ],
  ["a sample ends with its last run", { sample: 3, completed: 1, failed: 1, cancelled: 1 }, { kind: "sampled" }],
  ["not while one waits for a person", { sample: 3, completed: 2, pending: 9997 }, GO_ON],
  ["nor if nothing is left", { total: 3, sample: 3, completed: 3 }, GO_ON],
])("review: %s", ([, given, expected]) => {
  expect(reviewBatch(standing(given), NOW)).toEqual(expected);
});

test.for<[string, Partial<BatchStanding>, number]>([
  ["no limit", {}, Infinity],
  ["paused", { status: "Paused" }, 0],
  ["a cap", { maxRunning: 10, running: 7, retrying: 50 }, 3],
  ["a sample counts all that started", { sample: 10, running: 2, retrying: 1, completed: 3 }, 4],
  ["a tight budget", { affordableCalls: 8, running: 30 }, 10],
  ["an overdrawn budget lets runs in to find that out", { affordableCalls: -500 }, 32],
  ["a trial starts small", { watch: null }, 100],
  ["and fills its width", { watch: onTrial(800), running: 400 }, 400],
  ["also past an odd failure", { watch: onTrial(800), running: 400, failed: 4 }, 400],
  ["but not past many", { watch: onTrial(800), running: 60, failed: 40 }, 0],
  ["a small batch has no trial", { watch: null, total: 199 }, Infinity],
])("allowance: %s", ([, given, expected]) => {
  expect(batchAllowance(standing(given))).toBe(expected);
});

test("in whatever order its runs end, a batch keeps to its cap and sample, and never stalls", () => {
  const options = fc.record({
    total: fc.integer({ min: 1, max: 600 }),
    maxRunning: fc.option(fc.integer({ min: 1, max: 300 })),
    sample: fc.option(fc.integer({ min: 1, max: 600 })),
  });
  const rounds = fc.array(fc.record({ ending: fc.integer({ min: 1, max: 80 }), fails: fc.boolean() }), {
    minLength: 1,
  });

  const property = fc.property(options, rounds, (given, script) => {
    const batch = standing({ ...given, watch: null });
    const size = Math.min(given.total, given.sample ?? Infinity);
    for (let round = 0; batch.pending + batch.running > 0; round++) {
      const review = reviewBatch(batch, NOW + 100 * round);
      if (review.kind === "sampled") break;
      if (review.kind !== "go_on") batch.watch = review.watch;
      const admitted = Math.min(batch.pending, batchAllowance(batch));
      batch.pending -= admitted;
      batch.running += admitted;
      expect(batch.running).toBeGreaterThan(0);
      expect(batch.running).toBeLessThanOrEqual(given.maxRunning ?? Infinity);

      const { ending, fails } = script[round % script.length];
      const ended = Math.min(ending, batch.running);
      batch.running -= ended;
      batch[fails ? "failed" : "completed"] += ended;
    }
    expect([batch.completed + batch.failed, batch.running]).toEqual([size, 0]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
