import * as fc from "fast-check";
import { expect, test } from "vitest";
import { forecastFrom, type ModelCeiling, type SampleFigures } from "./forecast.ts";

/** Ten items side by side: a model call of 2 s and 300 tokens, then a tool call of 1 s. */
const SAMPLE: SampleFigures = {
  sampled: 10,
  failed: 1,
  remaining: 1000,
  usage: { promptTokens: 2000, completionTokens: 1000, costUsd: 0.5 },
  steps: [
    { step: 0, attempts: 10, tokens: 3000, busyMs: 20_000, startedAt: 0, finishedAt: 2000 },
    { step: 1, attempts: 10, tokens: 0, busyMs: 10_000, startedAt: 2000, finishedAt: 3000 },
  ],
};
const onFirstStep = (limits: Omit<ModelCeiling, "steps">) => [{ steps: new Set([0]), ...limits }];

test("cost, tokens and failures scale with the rest", () => {
  expect(forecastFrom(SAMPLE, 10, [])).toMatchObject({ cost_usd: 50, tokens: 300_000, failure_rate: 0.1 });
  expect(forecastFrom({ ...SAMPLE, usage: { ...SAMPLE.usage, costUsd: null } }, 10, []).cost_usd).toBeNull();
});

test.for<[string, number, Omit<ModelCeiling, "steps">, number]>([
  ["the sample's own width", 10, {}, 300],
  ["ten times the slots", 100, {}, 30],
  ["one item's time, however many slots", 100_000, {}, 3],
  ["fewer slots than the sample had", 2, {}, 1500],
  ["requests per minute", 100, { rpm: 100 }, 600],
  ["tokens per minute", 100, { rpm: 100, tpm: 10_000 }, 1800],
  ["the model's concurrency, for its own steps", 100, { concurrency: 4 }, 500],
])("the duration follows %s", ([, slots, limits, seconds]) => {
  expect(forecastFrom(SAMPLE, slots, onFirstStep(limits)).duration_seconds).toBe(seconds);
});

test("a sample whose runs were all cancelled forecasts nothing, in numbers", () => {
  expect(forecastFrom({ ...SAMPLE, steps: [] }, 10, onFirstStep({ rpm: 1 })).duration_seconds).toBe(0);
});

test("more work, fewer slots or a tighter limit never shortens the forecast", () => {
  const size = fc.integer({ min: 1, max: 100_000 });
  const duration = (remaining: number, slots: number, rpm: number) =>
    forecastFrom({ ...SAMPLE, remaining }, slots, onFirstStep({ rpm })).duration_seconds;
  const property = fc.property(size, size, size, size, (remaining, slots, rpm, more) => {
    const seconds = duration(remaining, slots, rpm);
    expect(duration(remaining + more, slots, rpm)).toBeGreaterThanOrEqual(seconds);
    expect(duration(remaining, slots + more, rpm)).toBeLessThanOrEqual(seconds);
    expect(duration(remaining, slots, rpm + more)).toBeLessThanOrEqual(seconds);
  });
  fc.assert(property, { seed: 1 });
});
