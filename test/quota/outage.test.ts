import assert from "node:assert";
import { Limiter, lineAllowance, type CallReport, type Redis } from "@drover/queue";
import { expect } from "vitest";
import { test } from "./with-redis.ts";

const START = 1_800_000_000_000;

/** Times count from START. */
function modelOn(redis: Redis) {
  const limiter = new Limiter(redis);
  const model = crypto.randomUUID();
  const request = { id: "call", model, lane: model, isBatch: true, tokens: 100, leaseMs: 15_000 };
  const ask = (ms: number) => limiter.acquire(request, START + ms);
  return {
    ask,
    askAsSingleRun: (ms: number) => limiter.acquire({ ...request, lane: "single", isBatch: false }, START + ms),
    lines: () => limiter.linesOf(model),
    async call(ms: number, report: Omit<CallReport, "sentAt">) {
      const permit = await ask(ms);
      assert(!("at" in permit), `Refused: ${JSON.stringify(permit)}`);
      return {
        ...permit,
        failures: await limiter.report(request, permit, { ...report, sentAt: START + ms }, START + ms),
      };
    },
    ping: (ms: number, outcome: "down" | "served", sentMs = ms) =>
      limiter.report(request, undefined, { outcome, code: "ProviderError", sentAt: START + sentMs }, START + ms),
  };
}

test("failures are counted until a call is served", async ({ redis }) => {
  const model = modelOn(redis);
  await model.call(0, { outcome: "failed" });

  expect(await model.call(100, { outcome: "failed" })).toMatchObject({ failures: 2 });
  expect(await model.call(200, { outcome: "served" })).toMatchObject({ failures: 0 });
});

test("a model that is down holds batches, is probed ever more slowly, and lets them go when back", async ({
  redis,
}) => {
  const model = modelOn(redis);
  await model.call(0, { outcome: "failed" });
  await model.ping(0, "down");
  expect(await model.askAsSingleRun(50)).toMatchObject({ isProbe: false });

  let ms = 0;
  for (const waitMs of [500, 1000, 2000, 4000, 5000, 5000]) {
    expect(await model.ask(ms + 100)).toEqual({ at: START + ms + waitMs, reason: "outage", code: "ProviderError" });
    ms += waitMs;
    expect(await model.call(ms, { outcome: "failed" })).toMatchObject({ isProbe: true });
    expect(await model.ask(ms)).toMatchObject({ reason: "outage" });
    await model.ping(ms, "down");
  }
  expect(lineAllowance(await model.lines(), 1, START + ms)).toBe(0);

  await model.call(ms + 5000, { outcome: "served" });
  expect(await model.ask(ms + 5100)).toMatchObject({ isProbe: false });
  expect(await model.lines()).toEqual([]);
});

test("a late answer from before an outage does not end it", async ({ redis }) => {
  const model = modelOn(redis);
  await model.call(0, { outcome: "failed" });
  await model.ping(1000, "down");
  await model.ping(1100, "served", 900);

  expect(await model.ask(1200)).toMatchObject({ reason: "outage" });
});

test("nothing but 429s is first a pause and then an outage, which a served call ends", async ({ redis }) => {
  const model = modelOn(redis);
  const throttled = { outcome: "throttled", retryAfterMs: 2000 } as const;
  await model.call(0, throttled);
  await model.call(100, throttled);
  expect(await model.ask(200)).toEqual({ at: START + 2100, reason: "pause" });

  for (const ms of [2100, 4100, 6100]) await model.call(ms, throttled);
  expect(await model.ask(6200)).toEqual({ at: START + 8100, reason: "outage", code: "RateLimited" });

  await model.call(8100, { outcome: "served" });
  expect(await model.ask(8400)).toMatchObject({ isProbe: false });
  expect(await model.lines()).toEqual([]);
});
