// All times here are virtual, so each case gives the same figures on any machine.
import { expect } from "vitest";
import type { QuotaRules } from "../support/quota.ts";
import { simulate, type Scenario } from "./simulation.ts";
import { test } from "./with-redis.ts";

const UNLIMITED: QuotaRules = { kind: "bucket", rpm: 1e9, tpm: 1e12 };
const UNDERESTIMATED = { estimated: 600, used: 2000 };
const UNEVEN = { estimated: 3000, used: 2500, isUneven: true };

function limited(kind: QuotaRules["kind"], windowSeconds: number, rpm: number, more?: Partial<QuotaRules>): QuotaRules {
  return { kind, windowMs: windowSeconds * 1000, rpm, tpm: 1e9, ...more };
}

type Case = [name: string, seconds: number, provider: QuotaRules, more?: Partial<Scenario>];

test.concurrent.for<Case>([
  ["one call a second", 30, limited("sliding", 1, 60)],
  ["short windows", 20, limited("fixed", 1, 1200)],
  ["overestimated tokens", 20, limited("bucket", 5, 6000, { tpm: 60_000 }), { latencyMs: 0 }],
  ["slow replies", 90, limited("sliding", 60, 300), { latencyMs: 20_000 }],
  ["underestimated tokens", 60, limited("bucket", 10, 6000, { tpm: 600_000 }), { tokens: UNDERESTIMATED }],
  ["uneven tokens", 120, limited("sliding", 60, 6000, { tpm: 750_000 }), { tokens: UNEVEN }],
])("configured limits are used well: %s", async ([, seconds, provider, more], { redis }) => {
  const fleet = simulate(redis, { provider, configured: { rpm: provider.rpm, tpm: provider.tpm }, ...more });
  fleet.addBatch();
  const { used, refused, asksPerCall } = await fleet.run(seconds);

  expect(asksPerCall).toBeLessThan(20);
  expect(used).toBeGreaterThan(0.9);
  expect(refused).toBeLessThan(0.01);
});

test.concurrent.for<Case>([
  ["headers, a minute's bucket", 60, limited("bucket", 60, 300, { headers: "minute" })],
  ["headers for a short window", 30, limited("fixed", 5, 600, { headers: "window" })],
  ["headers for a minute, enforced in slices", 30, limited("sliding", 5, 600, { headers: "minute" })],
  ["Retry-After, short windows", 30, limited("sliding", 1, 600, { retryAfter: true })],
  ["Retry-After, a minute's window", 120, limited("fixed", 60, 300, { retryAfter: true })],
  ["Retry-After, tokens", 30, limited("bucket", 5, 6000, { tpm: 60_000, retryAfter: true })],
  ["bare 429s that count", 30, limited("sliding", 10, 600, { countsRefused: true })],
  ["bare 429s, slow replies", 120, limited("sliding", 60, 300), { latencyMs: 20_000, slots: 600 }],
])("limits are learned: %s", async ([, seconds, provider, more], { redis }) => {
  const fleet = simulate(redis, { provider, ...more });
  fleet.addBatch();
  const { used, refused } = await fleet.run(seconds);

  expect(used).toBeGreaterThan(0.8);
  expect(refused).toBeLessThan(0.05);
});

test.concurrent.for(["halved", "doubled", "forgotten"])(
  "a limit that is %s is learned again",
  async (how, { redis }) => {
    const fleet = simulate(redis, { provider: limited("sliding", 5, 360, { retryAfter: true }), slots: 24 });
    fleet.addBatch();
    await fleet.run(30);
    if (how === "forgotten") await fleet.emptyRedis();
    else fleet.rules.rpm *= how === "halved" ? 0.5 : 2;
    await fleet.run(how === "doubled" ? 45 : 10);
    const { used, refused } = await fleet.run(30);

    expect(used).toBeGreaterThan(0.8);
    expect(refused).toBeLessThan(0.05);
  },
);

test.concurrent("concurrency is well used and never exceeded, even when Redis is emptied", async ({ redis }) => {
  const fleet = simulate(redis, { provider: UNLIMITED, configured: { concurrency: 8 }, latencyMs: 2000, slots: 24 });
  fleet.addBatch();
  expect((await fleet.run(30)).meanInFlight).toBeGreaterThan(7.2);
  expect(await fleet.msUntilServed(fleet.addSingleRuns(1))).toBeLessThan(2000);
  await fleet.emptyRedis();

  expect((await fleet.run(20)).meanInFlight).toBeGreaterThan(4);
  expect(fleet.seen.mostInFlight).toBe(8);
});

test.concurrent("batches share a model evenly, ask seldom, and let a single run go first", async ({ redis }) => {
  const fleet = simulate(redis, { provider: limited("sliding", 60, 600), configured: { rpm: 600 }, slots: 24 });
  const first = fleet.addBatch();
  await fleet.run(5);
  const second = fleet.addBatch();
  await fleet.run(5);
  first.served = second.served = 0;
  const { used, asksPerCall } = await fleet.run(40);

  expect(first.served / (first.served + second.served)).toBeCloseTo(0.5, 1);
  expect(used).toBeGreaterThan(0.9);
  expect(asksPerCall).toBeLessThan(4);
  expect(await fleet.msUntilServed(fleet.addSingleRuns(1))).toBeLessThan(100);
});

test.concurrent.for([0, 1, 3])(
  "an unlimited model is soon at full speed, after %i stray 429s",
  async (n, { redis }) => {
    const fleet = simulate(redis, { provider: UNLIMITED, slots: 60, latencyMs: 500 });
    fleet.faults.strays = n;
    fleet.addBatch();
    await fleet.run(4);

    expect((await fleet.run(2)).meanInFlight).toBeGreaterThan(50);
  },
);

test.concurrent("a provider that refuses calls at random is not taken to be at its limit", async ({ redis }) => {
  const fleet = simulate(redis, { provider: UNLIMITED, slots: 30, latencyMs: 1000 });
  fleet.faults.strayShare = 0.1;
  fleet.addBatch();
  await fleet.run(40);

  expect((await fleet.run(10)).meanInFlight).toBeGreaterThan(25);
});
